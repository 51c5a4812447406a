package claim

import "encoding/json"

// A Phase says where a claim or a node stands.
type Phase string

// The phases of a claim or a node.
const (
	// Ready is healthy at the wanted revision.
	Ready Phase = "Ready"
	// Progressing was released and is not healthy yet.
	Progressing Phase = "Progressing"
	// AwaitingApproval has a change that a person must approve.
	AwaitingApproval Phase = "AwaitingApproval"
	// Degraded passed at the wanted revision and is unhealthy now.
	Degraded Phase = "Degraded"
	// Failed did not pass, or its change was refused.
	Failed Phase = "Failed"
	// Invalid could not be expanded. Everything is held.
	Invalid Phase = "Invalid"
)

// The phases that only a node has.
const (
	// Waiting does not exist yet, and waits for what it needs.
	Waiting Phase = "Waiting"
	// Held stays as it was, and waits for what it needs.
	Held Phase = "Held"
	// Removing is no longer in the claim, and not gone yet.
	Removing Phase = "Removing"
)

// Status is what the function writes to a claim. Empty maps and lists are left
// out: the API server rejects a status in which one becomes empty.
type Status struct {
	ObservedGeneration int64  `json:"observedGeneration,omitempty"`
	Phase              Phase  `json:"phase,omitempty"`
	Message            string `json:"message,omitempty"`
	// Outputs holds the plain outputs, by infra key and name.
	Outputs map[string]map[string]json.RawMessage `json:"outputs,omitempty"`
	// Nodes is in release order.
	Nodes []NodeStatus `json:"nodes,omitempty"`
	// Removing lists the objects that are watched until they are gone.
	Removing []ObjectRef `json:"removing,omitempty"`
}

// Node returns the status of a node, which is empty if there is none.
func (s Status) Node(id string) NodeStatus {
	for _, n := range s.Nodes {
		if n.ID == id {
			return n
		}
	}
	return NodeStatus{}
}

// NodeStatus is where one node stands.
type NodeStatus struct {
	ID      string `json:"id"`
	Phase   Phase  `json:"phase"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Revision is the one last released.
	Revision string `json:"revision,omitempty"`
	// Passed is the latch: a digest of the release and the objects that passed
	// their health rule. While it matches, the node's gate stays open.
	Passed string `json:"passed,omitempty"`
	// Needs lists the ids of the nodes that this one waits for.
	Needs []string `json:"needs,omitempty"`
	// Object is the object that stands for the node.
	Object ObjectRef `json:"object,omitzero"`
	// Approval is the token that approves the pending change.
	Approval string `json:"approval,omitempty"`
	// OverriddenUntil is when the override in force expires.
	OverriddenUntil string `json:"overriddenUntil,omitempty"`
	// Shared is set on a node that other claims may ref.
	Shared *Shared `json:"shared,omitempty"`
}

// Shared tells the claims that ref a node what it is and where its sensitive
// outputs are.
type Shared struct {
	Type string   `json:"type"`
	With []string `json:"with"`
	// Open says that the node has passed at the revision that its claim last validly asked for.
	Open    bool                 `json:"open,omitempty"`
	Secrets map[string]SecretKey `json:"secrets,omitempty"`
}

// A SecretKey is one key of a Secret in the claim's namespace.
type SecretKey struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// An ObjectRef names an object in the claim's namespace.
type ObjectRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

func (r ObjectRef) String() string { return r.Kind + " " + r.Name }
