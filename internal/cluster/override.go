package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
)

// An Override lets a node's dependants ship on its last outputs.
type Override struct {
	Node  string    `json:"node"`
	Until time.Time `json:"until"`
	// Dependants lists the nodes that need it, directly or not.
	Dependants []string `json:"dependants"`
	// NeverRan says that the node has made nothing yet, so it has no outputs to ship on.
	NeverRan bool `json:"neverRan,omitempty"`
}

// Overridable reports whether any node waits for this one's gate.
func (cl *Claim) Overridable(n claim.NodeStatus) bool { return len(cl.dependants(n.ID)) > 0 }

// Override opens a node's gate for a time, in place of any override that it has.
func (c *Client) Override(ctx context.Context, cl *Claim, id string, now time.Time, d time.Duration) (*Override, error) {
	o := &Override{Node: id, Until: now.Add(d).UTC().Truncate(time.Second)}
	return o, c.steer(ctx, cl, claim.AnnotationOverride, func(cl *Claim, entries []string) ([]string, error) {
		// A status that lags will do: the hotfix may have been applied a moment ago.
		if cl.current() || cl.object.Terminating() || len(cl.Status.Nodes) == 0 {
			if err := cl.steerable(); err != nil {
				return nil, err
			}
		}
		n, err := cl.node(id)
		if err != nil {
			return nil, err
		}
		if !cl.Overridable(n) {
			return nil, fmt.Errorf("no node needs %s, so an override would do nothing; override the node that is in the way", id)
		}
		o.Dependants, o.NeverRan = nil, n.Phase == claim.Waiting && strings.HasPrefix(id, "infra.")
		for _, d := range cl.dependants(id) {
			o.Dependants = append(o.Dependants, d.ID)
		}
		return append(inForce(cl.others(entries, id), now), id+"="+o.Until.Format(time.RFC3339)), nil
	})
}

// EndOverride closes a node's gate again. What has shipped stays.
func (c *Client) EndOverride(ctx context.Context, cl *Claim, id string, now time.Time) error {
	return c.steer(ctx, cl, claim.AnnotationOverride, func(cl *Claim, entries []string) ([]string, error) {
		entries = inForce(entries, now)
		if !slices.ContainsFunc(entries, func(e string) bool { return strings.HasPrefix(e, id+"=") }) {
			return nil, fmt.Errorf("%s of %s has no override in force", id, cl.Name)
		}
		return cl.others(entries, id), nil
	})
}

func inForce(entries []string, now time.Time) []string {
	return slices.DeleteFunc(entries, func(e string) bool {
		_, text, _ := strings.Cut(e, "=")
		until, err := time.Parse(time.RFC3339, text)
		return err != nil || !until.After(now)
	})
}
