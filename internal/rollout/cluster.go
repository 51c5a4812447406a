package rollout

import (
	"context"

	"github.com/purlin-dev/purlin/composer/claim"
)

// Where a rollout is stored.
const (
	// Namespace and ConfigMap hold the State, under StateKey. PhaseKey repeats its phase, for a health check of Flux to read.
	Namespace = "purlin-system"
	ConfigMap = "purlin-rollout"
	StateKey  = "rollout.json"
	PhaseKey  = "phase"
	// Annotation holds a claim's Mark. To change it takes the pin verb.
	Annotation = claim.Group + "/rollout"
)

// The labels of the Composition, and so of each of its revisions.
const (
	// LabelVersion is the catalog's version.
	LabelVersion = claim.Group + "/version"
	// LabelChannel is its channel. A claim follows the newest revision in its own.
	LabelChannel = claim.Group + "/channel"
	// Stable is the channel of a new claim, and the one that a rollout moves.
	Stable = "stable"
)

// A Cluster is what a rollout reads and writes. Errors are those of the Kubernetes API, or wrap them.
type Cluster interface {
	// State has no phase if there has been no rollout.
	State(context.Context) (State, error)
	// Save is a conflict if the state has changed since it was read. It updates the ResourceVersion.
	Save(context.Context, *State) error
	// Authorize fails unless the user has the rights that a whole rollout takes.
	Authorize(context.Context) error
	Namespaces(context.Context) ([]string, error)

	// Revisions returns those with a label's value, or all for no label, oldest first.
	Revisions(ctx context.Context, label, value string) ([]Revision, error)
	// SetChannel puts a revision in a channel, or in none.
	SetChannel(ctx context.Context, revision, channel string) error

	// Claims returns those that are not being deleted, by namespace and name.
	Claims(context.Context) ([]Claim, error)
	// Pin pins a claim to the mark's revision. It is a conflict if the claim has changed since it was read.
	Pin(context.Context, Claim, Mark) error
	// Unpin has a claim follow its channel again, and keeps its mark.
	Unpin(context.Context, Claim) error
	// Unmark removes a claim's mark, and also unpins it if the pin is the mark's.
	Unmark(context.Context, Claim) error
}

// A Revision is one of the Composition.
type Revision struct {
	Catalog
	Channel string
	// Unusable says why Crossplane would not run it.
	Unusable string
}

// A Claim is what a rollout needs to know of one.
type Claim struct {
	Namespace, Name, ResourceVersion string
	// Channel is empty if its selector is anything but a channel.
	Channel string
	// Manual says that it is pinned to its Revision.
	Manual   bool
	Revision string
	Mark     *Mark

	// Phase is about the claim as it is now: Progressing while its status is about an earlier generation.
	Phase claim.Phase
	// Message and Version are those of its status.
	Message, Version string
	// Paused says that Crossplane does not reconcile it.
	Paused bool
	Nodes  []claim.NodeStatus
}

// A Mark says that a rollout has pinned a claim, and how the claim stood before.
type Mark struct {
	Revision string      `json:"revision"`
	Was      claim.Phase `json:"was"`
	// Unready lists the nodes that were not Ready.
	Unready []string `json:"unready,omitempty"`
}

func (c Claim) key() string { return c.Namespace + "/" + c.Name }

// Pinned reports whether the claim is pinned, and by a rollout. A pin that a person has made or changed is theirs.
func (c Claim) Pinned() bool { return c.Manual && c.Mark != nil && c.Mark.Revision == c.Revision }

// follows reports whether the claim is a rollout's to move.
func (c Claim) follows() bool { return c.Channel == Stable && (!c.Manual || c.Pinned()) }

// at reports whether the claim has a catalog, and its status says so.
func (c Claim) at(catalog Catalog) bool {
	return c.Revision == catalog.Revision && (catalog.Version == "" || c.Version == catalog.Version)
}

// markFor returns the mark to pin it with. What a replaced rollout broke is no excuse, so its record is kept.
func (c Claim) markFor(revision string) Mark {
	if c.Mark != nil {
		return Mark{Revision: revision, Was: c.Mark.Was, Unready: c.Mark.Unready}
	}
	m := Mark{Revision: revision, Was: c.Phase}
	for _, n := range c.Nodes {
		if n.Phase != claim.Ready {
			m.Unready = append(m.Unready, n.ID)
		}
	}
	return m
}
