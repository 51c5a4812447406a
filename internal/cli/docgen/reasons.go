package docgen

import (
	"bytes"
	"fmt"
	"strings"
)

// A reason is a row of the page. Its texts are Markdown, with links from docs/reference.
type reason struct {
	// names has spaces between the reasons that share the row.
	names         string
	cause, remedy string
}

func reasonsPage() []byte {
	page := bytes.NewBufferString(header + `# Status reasons

A node's reason says why it is in its phase. [Troubleshooting](../troubleshooting.md) shows where to find it.
`)
	for _, group := range reasons {
		fmt.Fprintf(page, "\n## %s\n\n| Reason | What it means | What to do |\n|---|---|---|\n", group.title)
		for _, r := range group.rows {
			fmt.Fprintf(page, "| `%s` | %s | %s |\n", strings.ReplaceAll(r.names, " ", "`, `"), r.cause, r.remedy)
		}
	}
	return page.Bytes()
}

// reasons has every reason that the composer gives. TestEveryReasonHasItsRemedy finds one that is missing.
var reasons = []struct {
	title string
	rows  []reason
}{
	{"Work in progress", []reason{
		{"Blocked", "The node waits for the nodes that its message names.", "Look at those nodes."},
		{"Releasing Applying RollingOut Running Starting Offloading", "The node is on its way.", "Wait."},
		{"Verifying", "A canary step waits for a `Verify` job, or that job waits for proxies to learn of new pods.", "Wait."},
		{"TakingOver", "The pods of an imported Deployment are stopping.", "Wait."},
		{"HandingOver", "A workload's ports are changing.", "Wait a few seconds for proxies to follow."},
		{
			"Unbound Growing",
			"A [volume](../volumes.md) waits for its first pod or its provisioner, or is being resized.",
			"Wait, unless the message says that it lacks a StorageClass.",
		},
		{"PreviousRunActive", "A job waits for a run that it may replace, or a removed node waits for its own run.", "Wait for that run to end."},
		{"PlanStale", "The state changed after the plan was made, so nothing was applied.", "Wait for the new plan."},
		{"ReplacingRun", "A job's last run never started, and is given up.", "Wait."},
		{"NameInUse", "An earlier object of that name is still being removed.", "Wait."},
		{"StillHeld", "The entry takes over a volume that other pods had.", "Wait for those pods to stop."},
		{"Deleted", "Someone deleted one of the node's objects.", "Wait. Purlin makes it again, unless it held data."},
		{"OwnerNotReady", "The shared entry is not healthy at the revision that its owner wants.", "Look at the claim that owns it."},
		{"StillNeeded", "The node was removed from the claim, and others still use it.", "Wait until the nodes that it names have been released."},
		{"Destroying Retaining Deleting", "The node is being removed.", "Wait."},
		{"Offloaded", "The offloading is ready on the clusters that the message names.", "Nothing."},
	}},
	{"Waiting for a decision", []reason{
		{
			"PlanPending",
			"A Terraform plan needs approval. The message says what it could lose.",
			"Run `purlin approve`, or undo the cause and run `purlin retry`.",
		},
		{"DeletePending", "The claim turns on `deletionPolicy: Delete`, and that needs approval.", "Run `purlin approve`."},
		{"ChangePending", "A change other than a Terraform plan needs approval, such as an offloading's selector that leaves a peer.", "Run `purlin approve`."},
		{
			"ChangeNotShown",
			"An object's status does not show that its change took effect.",
			"Start its operator. Or check the change yourself, and run `purlin approve`.",
		},
		{"NotHandedOver ImportPending", "The node is to [take over](../moving-in.md) objects that exist.", "Run the command that the message gives."},
		{"DataLost", "A volume or a generated secret was deleted.", "[Restore it](../backup.md), or run `purlin approve` for a fresh one."},
		{"StateMissing", "The entry had a Terraform state, and now finds none.", "[Restore it](../backup.md), or run `purlin approve` to start anew."},
		{"Suspended", "The entry says `suspend: true`.", "Turn off `suspend`."},
	}},
	{"A refused claim or edit", []reason{
		{"ClaimInvalid", "The claim or the catalog has an error.", "Fix it. The claim's message has the first errors, and `purlin vet` has all."},
		{
			"LooksRenamed",
			"One edit removes an entry and adds another like it.",
			"For a rename, correct `movedFrom`. For a replacement, add and remove in two edits.",
		},
		{
			"ChangeRefused",
			"The change cannot be made in place.",
			"Undo it, or add a new entry beside the old. For a workload's ports, make the two edits that the message names. Put back an " +
				"offloading that a placement still needs.",
		},
		{
			"NameTaken",
			"Another object has the name that the node needs.",
			"Delete that object, or rename the claim or the entry. If it is this claim's own, remove its entry in a separate edit. If two " +
				"claims have `offloading`, remove it from one.",
		},
		{"HostTaken", "Another namespace serves the host, or a wildcard that overlaps it.", "Use another host, or ask its owner to share it."},
		{
			"HostNotAllowed RangeNotAllowed",
			"The host or address range is outside the namespace's [allowance](../tenants.md).",
			"Use one within it, or ask the platform team to widen it.",
		},
		{
			"InputRefused",
			"The claim refers to a Secret that Purlin or Terraform keeps, or to a binary value.",
			"Refer to a Secret of your own. Mount a binary value under `volumes`.",
		},
		{
			"SensitiveOutput",
			"A sensitive output would land outside a Secret.",
			"Use it only in `env`, `files` or `inputs`. For a shared entry, give `ref.type`.",
		},
		{
			"TooLarge",
			"The output that the message names is past a [limit](../claims.md), or old and new files do not fit at once.",
			"Use a smaller output. Files go ahead once other nodes have become healthy.",
		},
		{"NotAccepted", "The API server refuses one of the node's objects.", "Read its error in the claim's events."},
	}},
	{"Something is missing", []reason{
		{"RunnerMissing", "The namespace lacks the runner's ServiceAccount.", "[Prepare the namespace](../install.md) with `purlin package --tenant`."},
		{
			"SourceMissing",
			"The Flux source of the module or the manifests is missing or not ready.",
			"Create or fix it. It must serve the digest that the message names.",
		},
		{
			"CRDMissing",
			"The cluster does not serve a kind that the node makes.",
			"Install its controller. If the reason stays, Crossplane has cached its absence: change an annotation on any CRD.",
		},
		{
			"OutputMissing",
			"The module, or the claim that owns the entry, lacks an output or a key that is used.",
			"Add what the message names, or stop using it. If the outputs Secret was deleted, run `purlin retry`.",
		},
		{
			"InputMissing",
			"A Secret or a ConfigMap that `env` or `files` refers to is missing, or lacks the key.",
			"Create it. If an entry names it, see why its operator has not made it.",
		},
		{"NamespaceUnseen", "Crossplane has not read the Namespace yet.", "With `crossplane render`, pass it in `--required-resources`."},
		{"NoEntropy", "A program that embeds the composer left `Request.Entropy` empty.", "Set it in that program."},
	}},
	{"Terraform", []reason{
		{
			"ApplyFailed PlanFailed InitFailed RunFailed Retrying",
			"A run failed. The message has tofu-controller's error.",
			"Fix the cause, and it tries again by itself. To ship without it, run `purlin override`.",
		},
		{"DestroyFailed", "A destroy failed. The message has Terraform's error.", "Fix the cause, and it tries again by itself."},
		{"Drifted", "The resources of an entry with `mode: Observe` differ from the module.", "Change the claim or the resources."},
		{"StateLocked", "The state is locked.", "Wait for the run that holds the lock. If none does, `purlin retry` breaks it."},
		{
			"StateInUse",
			"Another Terraform object manages that state.",
			"Use `ref` or `mode: Observe`. Or remove the other object, and retain what it made.",
		},
	}},
	{"Workloads, jobs and other objects", []reason{
		{"DeadlineExceeded", "The node is not healthy after its `rollout.deadline` or `timeout`.", "Run `purlin status` to see why."},
		{"Unavailable", "Pods that were healthy no longer are.", "Run `purlin status` to see why."},
		{"Unhealthy", "An object of a catalog's type has failed.", "Look at it with `kubectl describe`."},
		{"JobFailed", "The job failed.", "Read its logs. Change the job, or run `purlin retry`."},
		{"VerificationFailed", "A `Verify` job failed, and the canary stays at its step.", "Change the workload, or run `purlin retry` for the job."},
		{
			"RolledBack",
			"The new version failed, or the node that the message names did. The old version runs.",
			"Change the workload, or run `purlin retry`.",
		},
		{
			"NoCertificate",
			"The workload is Ready, and a route has TLS but no certificate of its own.",
			"Set the route's `tlsSecret`, or the environment's `routes.clusterIssuer`.",
		},
		{"RouteRefused", "The Gateway does not accept the route.", "Ask the Gateway's owner."},
	}},
	{"Removing and sharing", []reason{
		{
			"Retained",
			"The entry was removed, and deleting its objects would delete data.",
			"Put the entry back. To remove it, first set `deletionPolicy: Delete`.",
		},
		{
			"ObjectRetained",
			"The entry is Ready, and keeps an object that its type no longer makes.",
			"Delete that object, or set `deletionPolicy: Delete`.",
		},
		{"InUse", "Another claim, or an object that is retained, still uses the entry.", "Remove that use or that object first."},
		{
			"OwnerMissing NotShared",
			"The entry that a `ref` names is missing, or is not shared with this claim.",
			"Create the owning claim, and list this one in the entry's `shareWith`. Across namespaces, its `export` must also name what this " +
				"claim uses.",
		},
		{"Cycle", "Entries of two claims depend on each other.", "Drop one of the two dependencies."},
	}},
	{"Other clusters, with Liqo", []reason{
		{"NotOffloaded", "A workload has a placement, and the namespace has no offloading.", "Add `offloading` to one claim in the namespace."},
		{
			"NoClusterSelected",
			"A selector matches no peer. A `Remote` workload is then Failed, and a `LocalAndRemote` one runs in this cluster.",
			"Compare the selector with the labels of the virtual nodes.",
		},
		{
			"PeerFailing",
			"A selected peer cannot create the namespace, or its `ForeignCluster` reports a fault. If the offloading was healthy before, the " +
				"claim is Degraded and releases go on.",
			"Fix the peering, or select other clusters.",
		},
		{
			"AccessUnavailable",
			"A peer would give the pods no token for their role.",
			"Run its virtual kubelet with `--enable-apiserver-support`, as Liqo's chart does.",
		},
		{
			"ReflectionUnsafe",
			"Liqo could copy Terraform state, a plan or a runner's credentials to a peer. With `DenyList`, an offloading is refused beside a " +
				"Terraform object, a retained state or plan, or a runner's credentials or `terraform-runner.tls-*` Secret without " +
				"`liqo.io/skip-reflection`. An infra entry or `access` is refused beside an offloading. If both arrive at once, the offloading is " +
				"refused. With either policy, it is refused while such a Secret is marked for peers, and so is a workload that may leave and uses a" +
				" runner's credentials.",
			"Set Liqo's reflection to `AllowList` in every peer's `VirtualNode`, and wait for its virtual kubelet to roll out. Or keep the " +
				"Secret that the message names from peers.",
		},
	}},
}
