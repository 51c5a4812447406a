// Package graph is what a claim expands to: nodes, edges, and objects with
// their references still in place. It is plain data, is never changed once it
// is built, and survives a trip through JSON.
package graph

import (
	"encoding/json"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
)

// The ids of the nodes that have no key.
const (
	App        = "app"
	Identity   = "identity"
	Offloading = "offloading"
)

// A Graph is one expanded claim.
type Graph struct {
	Name        string `json:"name"`
	Namespace   string `json:"namespace"`
	Environment string `json:"environment"`
	// Nodes is in release order: each comes after all that it needs.
	Nodes []*Node `json:"nodes"`
}

// Node returns the node with this id, or nil.
func (g *Graph) Node(id string) *Node {
	for _, n := range g.Nodes {
		if n.ID == id {
			return n
		}
	}
	return nil
}

// A Node is the unit of release: its objects are sent, held and assessed together.
type Node struct {
	ID string `json:"id"`
	// Origin is the id under which the node is known to what was stored. It
	// differs from ID after a movedFrom.
	Origin string   `json:"origin"`
	Needs  []string `json:"needs,omitempty"`

	Objects []Object `json:"objects,omitempty"`
	// Stages are released one by one, each once the last is healthy, before Objects.
	Stages  []Stage           `json:"stages,omitempty"`
	Outputs map[string]Output `json:"outputs,omitempty"`
	// Fixed holds the settings that cannot simply change once they are released.
	Fixed map[string]Fixed `json:"fixed,omitempty"`

	// Timeout is how long a release may take. Zero leaves that to the objects.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Rollback returns to the last healthy revision when a release fails.
	Rollback bool `json:"rollback,omitempty"`
	// Once keeps a run that has succeeded, whatever changes after it.
	Once bool `json:"once,omitempty"`
	// Grants names a Terraform variable whose entries stay until the pods that were released with them have gone.
	Grants string `json:"grants,omitempty"`
	// Peers lists the placements that let the node's pods leave the cluster or,
	// for an offloading, the peers that it selects.
	Peers []Placement `json:"peers,omitempty"`

	// Data is set on a node whose removal or change can lose data.
	Data *Data `json:"data,omitempty"`
	// Borrowed is set on a node that has no objects, and stands for another's.
	Borrowed *Borrowed `json:"borrowed,omitempty"`
}

// A Role is an object's part in the order of teardown.
type Role string

// An object with no role is removed along with its node.
const (
	// Main outlives the node's dependants, and goes before what the node needs.
	Main Role = "Main"
	// Passing goes before what the node needs, and waits for nothing.
	Passing Role = "Passing"
	// Input outlives the node's Main objects.
	Input Role = "Input"
)

// Naming says what an object's name ends in.
type Naming string

// Any other object has the name that its template gave it.
const (
	// ByContent is an immutable Secret or ConfigMap, named by a digest of its data.
	ByContent Naming = "Content"
	// ByRun runs to completion, and is named by its node's revision.
	ByRun Naming = "Run"
)

// An Object is one Kubernetes object of a node.
type Object struct {
	// Key names the object within its node, as in $(object.<key>).
	Key string `json:"key"`
	// Ref's name is only the stem of the final one if Naming is set.
	Ref    claim.ObjectRef `json:"ref"`
	Role   Role            `json:"role,omitempty"`
	Naming Naming          `json:"naming,omitempty"`
	// Manifest is JSON text with sorted keys. It holds no sensitive reference.
	Manifest string `json:"manifest"`
	// Data is the text of an object named ByContent, kept out of its manifest.
	Data   map[string]string `json:"data,omitempty"`
	Health *Health           `json:"health,omitempty"`
	// Autoscaled marks a Deployment that leaves its replicas to an autoscaler.
	Autoscaled bool `json:"autoscaled,omitempty"`
}

// Health is a catalog's own rule: CEL expressions over the object, as self.
type Health struct {
	Healthy string `json:"healthy"`
	Failed  string `json:"failed,omitempty"`
}

// A Stage is a step on the way to a node's objects. Those that it leaves out
// stay as they were.
type Stage struct {
	Name string `json:"name"`
	// Use lists the keys of the node's objects that this stage releases.
	Use []string `json:"use,omitempty"`
	// Objects exist only for this stage.
	Objects []Object `json:"objects,omitempty"`
	// Canary skips the stage unless it brings new pods to replace running ones.
	Canary bool `json:"canary,omitempty"`
	// Pause is added to the node's timeout.
	Pause time.Duration `json:"pause,omitempty"`
}

// An Output says where a value is found. One of Secret, Value and Expr is set.
type Output struct {
	Sensitive bool `json:"sensitive,omitempty"`

	Secret claim.SecretKey `json:"secret,omitzero"`
	// Field picks one entry of the map at that key.
	Field string `json:"field,omitempty"`

	Value json.RawMessage `json:"value,omitempty"`

	// Expr is a CEL expression over the node's object with the key Object.
	Object string `json:"object,omitempty"`
	Expr   string `json:"expr,omitempty"`
}

// Fixed is a setting whose change would replace or lose something.
type Fixed struct {
	// Value is JSON text, and may hold plain references.
	Value string `json:"value"`
	// Approvable lets the change through with an approval. Otherwise it is refused.
	Approvable bool   `json:"approvable,omitempty"`
	Why        string `json:"why"`
}

// Data holds the safeguards of an infra entry or an offloading.
type Data struct {
	Type      string   `json:"type"`
	Delete    bool     `json:"delete,omitempty"`
	Manual    bool     `json:"manual,omitempty"`
	Suspend   bool     `json:"suspend,omitempty"`
	ShareWith []string `json:"shareWith,omitempty"`
	// State is set if the node is a Terraform module.
	State *State `json:"state,omitempty"`
}

// State is where a Terraform node keeps its state.
type State struct {
	// Secret holds the state, if the backend is the cluster.
	Secret string `json:"secret,omitempty"`
	// Adopted says that the claim named an existing state.
	Adopted bool `json:"adopted,omitempty"`
	// Observed says that the node only reports drift.
	Observed bool `json:"observed,omitempty"`
}

// Borrowed names a node of another claim in the namespace. With no Claim it is
// the namespace's offloading, whoever owns that.
type Borrowed struct {
	Claim string `json:"claim,omitempty"`
	Node  string `json:"node,omitempty"`
	// Type is the one that the borrower expects, if it said.
	Type string `json:"type,omitempty"`
}

// A Placement says which peers some of a node's pods may run on.
type Placement struct {
	// Only says that the pods cannot run in this cluster.
	Only bool `json:"only,omitempty"`
	// Selector is a label selector, in kubectl's syntax.
	Selector string `json:"selector,omitempty"`
}
