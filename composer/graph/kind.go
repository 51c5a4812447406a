package graph

// A Kind says which driver releases a node.
type Kind string

// The kinds of node.
const (
	// Workload keeps pods running, or starts them on a schedule.
	Workload Kind = "Workload"
	// Job has an object that runs to completion, once for each definition of it.
	Job Kind = "Job"
	// Terraform is a module, which tofu-controller plans and applies.
	Terraform Kind = "Terraform"
	// Objects is any other set of objects: an infra type that is made of them, or Flux manifests.
	Objects Kind = "Objects"
	// Grants is a set of objects that give pods their access, and so are narrowed only after those have gone.
	Grants Kind = "Grants"
	// Empty is an infra entry whose type has no module and no objects in its environment.
	Empty Kind = "Empty"
	// Liqo is an offloading: it extends the namespace to peers.
	Liqo Kind = "Liqo"
	// SharedOffloading stands for the namespace's offloading, whoever owns that.
	SharedOffloading Kind = "SharedOffloading"
	// SharedEntry stands for an infra entry of another claim.
	SharedEntry Kind = "SharedEntry"
)

// IsShared reports whether a node of this kind has no objects, and stands for another's.
func (k Kind) IsShared() bool { return k == SharedEntry || k == SharedOffloading }
