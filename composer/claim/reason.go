package claim

// The reasons that programs act on. docs/reference/reasons.md lists every reason.
const (
	// ReasonBlocked is a node that waits for one that it needs.
	ReasonBlocked = "Blocked"
	// ReasonStillNeeded is a removed node that stays until others have been released.
	ReasonStillNeeded = "StillNeeded"
	// ReasonInUse is a removed node that another claim or a retained object uses.
	ReasonInUse = "InUse"
	// ReasonPlanPending is a node whose Terraform plan awaits approval.
	ReasonPlanPending = "PlanPending"
	// ReasonImportPending is a node that awaits approval to take over objects.
	ReasonImportPending = "ImportPending"
	// ReasonStateLocked is a node whose Terraform state is locked by another run.
	ReasonStateLocked = "StateLocked"
	// ReasonClaimInvalid is a node that is held because the claim cannot be expanded.
	ReasonClaimInvalid = "ClaimInvalid"
	// ReasonRolledBack is a workload that is back at its last healthy version.
	ReasonRolledBack = "RolledBack"
	// ReasonRenamed is an entry that looks like another under a new key.
	ReasonRenamed = "LooksRenamed"
	// ReasonChangeRefused is a change that would lose data.
	ReasonChangeRefused = "ChangeRefused"
	// ReasonRunActive is a node that waits for a run which has started to end.
	ReasonRunActive = "PreviousRunActive"
	// ReasonRetained is a removed entry whose objects are kept for their data.
	ReasonRetained = "Retained"
	// ReasonDestroyFailed is a removed entry that could not be destroyed.
	ReasonDestroyFailed = "DestroyFailed"
)

// RetryUnlocks follows a retry token, and comes before the id of a state lock that the retry breaks.
const RetryUnlocks = "/"
