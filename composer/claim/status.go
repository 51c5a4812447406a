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

// Status is what the function writes to a claim. This type and those below are its
// only definition: its conversion to and from an object follows their json tags, and
// its schema in the XRD their doc tags too. The tag item describes a list's element.
//
// Empty maps and lists are left out: the API server rejects a status in which one becomes empty.
type Status struct {
	ObservedGeneration int64                                 `json:"observedGeneration,omitempty" doc:"The generation of the claim that this status describes."`
	Phase              Phase                                 `json:"phase,omitempty" doc:"Ready, Progressing, AwaitingApproval, Degraded, Failed or Invalid."`
	Message            string                                `json:"message,omitempty" doc:"The node that is in the way, why, and what to do."`
	CatalogVersion     string                                `json:"catalogVersion,omitempty" doc:"The version of the catalog that this status describes."`
	Warnings           []string                              `json:"warnings,omitempty" doc:"What should change in the claim, though it stops nothing."`
	Outputs            map[string]map[string]json.RawMessage `json:"outputs,omitempty" doc:"The plain outputs, by infra key."`
	Nodes              []NodeStatus                          `json:"nodes,omitempty" doc:"The nodes, in release order." item:"One node."`
	Removing           []ObjectRef                           `json:"removing,omitempty" doc:"Objects that are watched until they are gone."`
	Tolerated          []Tolerated                           `json:"tolerated,omitempty" doc:"The breaches that the claim had before their policies came." item:"One breach."`
	Accepted           string                                `json:"accepted,omitempty" doc:"A fingerprint of the last valid claim, by which a new policy tells what an edit has changed."`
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
	ID       string `json:"id" doc:"The node's id, such as app or infra.db."`
	Phase    Phase  `json:"phase" doc:"Ready, Progressing, AwaitingApproval, Degraded, Failed, Waiting, Held or Removing."`
	Reason   string `json:"reason,omitempty" doc:"Why it is in that phase, in one CamelCase word."`
	Message  string `json:"message,omitempty" doc:"Why it is in that phase, and what to do."`
	Revision string `json:"revision,omitempty" doc:"The revision that was last released."`
	// Passed is a digest of the last healthy release and its objects. While it matches, the node's gate stays open.
	Passed          string      `json:"passed,omitempty" doc:"Set once that release has been healthy. While it is, dependants may be released."`
	Needs           []string    `json:"needs,omitempty" doc:"The nodes that it waits for."`
	Holds           []ObjectRef `json:"holds,omitempty" doc:"Its volumes and generated secrets. One that goes is not made again without approval."`
	Object          ObjectRef   `json:"object,omitzero" doc:"The object that stands for it."`
	Approval        string      `json:"approval,omitempty" doc:"The token that approves its pending change."`
	OverriddenUntil string      `json:"overriddenUntil,omitempty" doc:"When the override in force expires."`
	Shared          *Shared     `json:"shared,omitempty" doc:"What the claims that may ref it need to know."`
}

// Shared tells the claims that ref a node what it is and where its sensitive outputs are.
type Shared struct {
	Type string   `json:"type" doc:"The entry's type."`
	With []string `json:"with" doc:"The claims that may ref it."`
	// Open is about the revision that the claim last validly asked for.
	Open    bool                 `json:"open,omitempty" doc:"Whether it has been healthy at its wanted revision."`
	Secrets map[string]SecretKey `json:"secrets,omitempty" doc:"Where each sensitive output is."`
	Export  *Export              `json:"export,omitempty" doc:"What those of other namespaces may have."`
	// Needs lets a claim see that it would close a cycle, and tells it nothing else about third claims.
	Needs []string `json:"needs,omitempty" doc:"A digest of each entry of another claim that it depends on."`
}

// A SecretKey is one key of a Secret in the claim's namespace.
type SecretKey struct {
	Name string `json:"name" doc:"The Secret's name."`
	Key  string `json:"key" doc:"The key in it."`
}

// An ObjectRef names an object in the claim's namespace.
type ObjectRef struct {
	APIVersion string `json:"apiVersion" doc:"Its API version."`
	Kind       string `json:"kind" doc:"Its kind."`
	Name       string `json:"name" doc:"Its name."`
}

func (r ObjectRef) String() string { return r.Kind + " " + r.Name }
