package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/cluster/planview"
)

// A Group is changes that await approval, and that would each be shown in the very same words.
type Group struct {
	// Token stands for exactly these members, each with the plan that it has now.
	Token   string   `json:"token"`
	Members []Member `json:"members"`
	// Summary, Plan and Unreadable are those of each member's Change. Summary leaves out the node's id.
	Summary    string         `json:"summary"`
	Plan       *planview.Plan `json:"plan,omitempty"`
	Unreadable string         `json:"unreadable,omitempty"`
}

// A Member is one node's change. It is approved by its own token, as if it had been shown alone.
type Member struct {
	Namespace string `json:"namespace"`
	Claim     string `json:"claim"`
	Node      string `json:"node"`
	Token     string `json:"token"`
	Approved  bool   `json:"approved"`
}

func (m Member) String() string { return m.Namespace + "/" + m.Claim + " " + m.Node }

// Harmless reports whether the plan only creates and updates, and the status names no risk or reason besides it.
func (g *Group) Harmless() bool {
	return g.Plan != nil && strings.TrimSuffix(g.Summary, " ("+g.Plan.String()+")") == "awaits approval of its plan" &&
		!slices.ContainsFunc(g.Plan.Resources, func(r planview.Resource) bool {
			return r.Lost || r.Imported || r.Action != tfplan.Create && r.Action != tfplan.Update
		})
}

// PendingGroups returns the changes that wait in the claims and nodes which pass a filter, and a note for each claim that is left out.
func (c *Client) PendingGroups(ctx context.Context, namespace string, f Filter) (groups []*Group, notes []string, err error) {
	claims, err := c.Claims(ctx, namespace)
	if err != nil {
		return nil, nil, err
	}
	byText := map[string]*Group{}
	for _, cl := range f.Apply(claims) {
		for _, id := range cl.NodeIDs(cl.Approvable) {
			if !f.passesNode(cl, id) {
				continue
			}
			change, err := c.Pending(ctx, cl, id)
			if err != nil {
				notes = append(notes, fmt.Sprintf("%s of %s in %s is left out: %s", id, cl.Name, cl.Namespace, err))
				continue
			}
			g := &Group{Summary: strings.TrimPrefix(change.Summary, id+" "), Plan: change.Plan, Unreadable: change.Unreadable}
			text, _ := json.Marshal(g) // It is plain data.
			// Without a plan, the same summary does not make the same change.
			if same := byText[string(text)]; same != nil && g.Plan != nil {
				g = same
			} else {
				byText[string(text)], groups = g, append(groups, g)
			}
			g.Members = append(g.Members, Member{Namespace: cl.Namespace, Claim: cl.Name, Node: id, Token: change.Token})
		}
	}
	for _, g := range groups {
		const digits = 24
		members, _ := json.Marshal(g.Members)
		sum := sha256.Sum256(members)
		g.Token = hex.EncodeToString(sum[:])[:digits]
	}
	return groups, notes, ctx.Err()
}

// ApproveMember approves one member's change, unless another has taken its place since it was shown.
func (c *Client) ApproveMember(ctx context.Context, m *Member) error {
	err := c.Approve(ctx, &Claim{Namespace: m.Namespace, Name: m.Claim}, &Change{Node: m.Node, Token: m.Token})
	m.Approved = err == nil
	return err
}
