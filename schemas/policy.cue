package std

// A rule that claims must meet. A breach that a claim had before the rule came is tolerated while it gets no worse.
#Policy: {
	// What a claim that breaks the rule is told.
	message: string
	// Deny refuses a claim with a new breach, and Warn only says so.
	action: *"Deny" | "Warn"
	// Patterns of the namespaces that the rule leaves alone, such as "legacy-*".
	exemptNamespaces: [...string]
	// The scopes of #Scopes, and one more.
	require: {
		types: [string]: {...}
		infra: {...}
		workloads: {...}
		jobs: {...}
		// What the whole claim adds up to: requests and limits, types and monthlyPrice.
		totals: {...}
	}
}
