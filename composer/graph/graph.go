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
	Floor       Floor  `json:"floor,omitzero"`
	// Warnings says what should change in the claim, though it stops nothing.
	Warnings claim.Problems `json:"warnings,omitempty"`
	// Breaches lists how the claim breaks the policies that deny.
	Breaches    []Breach    `json:"breaches,omitempty"`
	Fingerprint Fingerprint `json:"fingerprint,omitempty"`
	// Cost is nil unless the environment has rates, or caps the price.
	Cost *Cost `json:"cost,omitempty"`
	// Hosts lists those that the environment allows, unless the Namespace has a list of its own. Nil allows any.
	Hosts *[]string `json:"hosts,omitempty"`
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
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// StableID is the id under which the node is known to what was stored. It
	// differs from ID after a movedFrom.
	StableID string   `json:"origin"`
	Needs    []string `json:"needs,omitempty"`
	// Primary marks the node that the claim is about. The status says what a failure does to it.
	Primary bool `json:"primary,omitempty"`

	Objects []Object `json:"objects,omitempty"`
	// Stages are released one by one, each once the last is healthy, before Objects.
	Stages []Stage `json:"stages,omitempty"`
	// Edition numbers the built-in defaults that Objects and Stages have. Earlier
	// holds them as they are in the editions before, oldest first, where they differ.
	Edition int       `json:"edition,omitempty"`
	Earlier []Edition `json:"earlier,omitempty"`

	// Reads lists what its objects take from Secrets and ConfigMaps that no claim makes.
	Reads []Read `json:"reads,omitempty"`
	// Secrets names those that its pods use, in any way, and that it does not make.
	Secrets []string `json:"secrets,omitempty"`

	// Ranges lists the address ranges that it takes from outputs.
	Ranges []Range `json:"ranges,omitempty"`

	// Exclusive lists the needs that it must not start to use while a node that gives them up still does.
	Exclusive []string `json:"exclusive,omitempty"`

	Outputs map[string]Output `json:"outputs,omitempty"`
	// Derived holds the outputs that are made of those.
	Derived map[string]Derived `json:"derived,omitempty"`
	// OutputsKey is the key under status.outputs of its plain outputs. Without one they are not shown.
	OutputsKey string `json:"outputsKey,omitempty"`
	// Protection is set on a node whose removal or change can lose data.
	Protection *Protection `json:"data,omitempty"`
	// Fixed holds the settings that cannot simply change once they are released.
	Fixed map[string]Fixed `json:"fixed,omitempty"`

	// Timeout is how long a release may take. Zero leaves that to the objects.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Rollback returns to the last healthy revision when a release fails.
	Rollback bool `json:"rollback,omitempty"`
	// SharesRelease marks a node that any of the next three fields concerns.
	SharesRelease bool `json:"sharesRelease,omitempty"`
	// Joint has the node roll back together with all the others that say so.
	Joint bool `json:"joint,omitempty"`
	// Verifies lists the nodes whose finished release this one runs against.
	Verifies []string `json:"verifies,omitempty"`
	// CanaryVerifiers lists the nodes that must succeed against each canary step.
	CanaryVerifiers []string `json:"canaryVerifiers,omitempty"`
	// Import is an object that exists, and that the node takes over or replaces.
	Import claim.ObjectRef `json:"import,omitzero"`
	// Once keeps a run that has succeeded, whatever changes after it.
	Once bool `json:"once,omitempty"`
	// Grants names a Terraform variable whose entries stay until the pods that were released with them have gone.
	Grants string `json:"grants,omitempty"`
	// Peers lists the placements that let the node's pods leave the cluster or,
	// for an offloading, the peers that it selects.
	Peers []Placement `json:"peers,omitempty"`
	// Credentials names, for an offloading, the Secrets that the environment gives its runners.
	Credentials []string `json:"credentials,omitempty"`

	// Source is where a Terraform node's module comes from.
	Source Source `json:"source,omitzero"`
	// State is where a Terraform node keeps its state.
	State State `json:"state,omitzero"`
	// Stateless lists the resources of its module that hold no data, by type or by address.
	Stateless []string `json:"stateless,omitempty"`
	// Shared is the entry that a SharedEntry stands for.
	Shared SharedRef `json:"shared,omitzero"`
}

// OwnsData reports whether the node's data is in its own objects, or in a state that they manage.
func (n *Node) OwnsData() bool { return n.Protection != nil && !n.Protection.Delegated }

// Main returns the node's first Main object, which is empty if it has none.
func (n *Node) Main() claim.ObjectRef {
	for i := range n.Objects {
		if n.Objects[i].Role == Main {
			return n.Objects[i].Ref
		}
	}
	return claim.ObjectRef{}
}

// A Role is an object's part in the order of teardown.
type Role string

// An object with no role is removed along with its node.
const (
	// Main outlives the node's dependants, and goes before what the node needs.
	Main Role = "Main"
	// Transient goes before what the node needs, and waits for nothing.
	Transient Role = "Passing"
	// Input outlives the node's Main objects.
	Input Role = "Input"
)

// Naming says what an object's name ends in.
type Naming string

// Any other object has the name that its template gave it.
const (
	// ByContent never changes, and is named by a digest: a Secret or ConfigMap by that of its data.
	ByContent Naming = "Content"
	// ByRun runs to completion, and is named by its node's revision.
	ByRun Naming = "Run"
)

// MaxManifestBytes lets an object's annotations, which may hold 256 KiB, keep
// both the last applied manifest and the one to roll back to.
const MaxManifestBytes = 100 << 10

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
	// Unreported lists the dotted paths of the fields whose change the object's status never shows.
	Unreported []string `json:"unreported,omitempty"`
	// Checksums adds a digest of each of these to Data, so that the name changes when one of them does.
	Checksums []Read `json:"checksums,omitempty"`
	// Copy adds the data of another object to Data.
	Copy *Copy `json:"copy,omitempty"`
	// Generate describes the keys of a Secret whose data is drawn once, and then never changes.
	Generate map[string]Random `json:"generate,omitempty"`
	// Autoscaled marks a Deployment or a StatefulSet that leaves its replicas to an autoscaler.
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

// An Output says where a value is found. One of Secret, ConfigMap, Own, Value, Text and Expr is set.
type Output struct {
	Sensitive bool `json:"sensitive,omitempty"`

	Secret claim.SecretKey `json:"secret,omitzero"`
	// Field picks one entry of the map at that key.
	Field string `json:"field,omitempty"`

	ConfigMap claim.SecretKey `json:"configMap,omitzero"`
	// Own is the object whose name is the value.
	Own Own `json:"own,omitzero"`

	Value json.RawMessage `json:"value,omitempty"`
	// Text refers to the node's generated values, as $(object.<key>.<name>).
	Text string `json:"text,omitempty"`

	// Expr is a CEL expression over the node's object with the key Object.
	Object string `json:"object,omitempty"`
	Expr   string `json:"expr,omitempty"`
}

// FixedType names the fixed setting that holds a node's type.
const FixedType = "type"

// EmptySuffix ends that setting where the type is empty.
const EmptySuffix = " (empty)"

// FixedImport names the one that holds what an entry imports. An entry that imports nothing lacks it.
const FixedImport = "import"

// Fixed is a setting whose change would replace or lose something.
type Fixed struct {
	// Value is JSON text, and may hold plain references.
	Value string `json:"value"`
	// Approvable lets the change through with an approval. Otherwise it is refused.
	Approvable bool   `json:"approvable,omitempty"`
	Why        string `json:"why"`
	// Planned leaves the change to the verdict on its plan, which shows what it does.
	Planned bool `json:"planned,omitempty"`
	// Name is what the setting is called now, if it is stored under a former name.
	Name string `json:"name,omitempty"`
}

// Protection is the retention, approval and suspension of an infra entry, an offloading or manifests.
type Protection struct {
	Type      string   `json:"type"`
	Delete    bool     `json:"delete,omitempty"`
	Manual    bool     `json:"manual,omitempty"`
	Suspend   bool     `json:"suspend,omitempty"`
	ShareWith []string `json:"shareWith,omitempty"`
	// Export is what those of ShareWith that are in other namespaces may have.
	Export Export `json:"export,omitzero"`
	// Delegated says that the data is among what the node's controller applies, and that
	// the controller is told what to leave, or that it is behind the entry's other node.
	// The node's own objects come and go as a workload's do.
	Delegated bool `json:"delegated,omitempty"`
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

// A SharedRef names a node of another claim.
type SharedRef struct {
	// Namespace is set only if it is not this claim's.
	Namespace string `json:"namespace,omitempty"`
	Claim     string `json:"claim,omitempty"`
	Node      string `json:"node,omitempty"`
	// Type is the one that this claim expects, if it said.
	Type string `json:"type,omitempty"`
	// Needs is what this claim uses of a node in another namespace.
	Needs Export `json:"needs,omitzero"`
}

// A Placement says which peers some of a node's pods may run on.
type Placement struct {
	// Only says that the pods cannot run in this cluster.
	Only bool `json:"only,omitempty"`
	// Selector is a label selector, in kubectl's syntax.
	Selector string `json:"selector,omitempty"`
}
