package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/internal/cluster"
)

func (s Screen) phase(p claim.Phase) string {
	st := yellow
	switch p {
	case claim.Ready:
		st = green
	case claim.Failed, claim.Invalid, claim.Degraded:
		st = red
	case claim.Waiting, claim.Held:
		st = faint
	}
	return s.paint(st, redact.Line(string(p)))
}

// Claims lists claims, one a row.
func (s Screen) Claims(reports []*cluster.Report, withNamespace bool) string {
	heading := []string{"NAMESPACE", "NAME", "PHASE", "READY", "MESSAGE"}
	versioned := slices.ContainsFunc(reports, func(r *cluster.Report) bool { return r.CatalogVersion != "" })
	if versioned {
		heading = slices.Insert(heading, len(heading)-1, "CATALOG")
	}
	skip := 1
	if withNamespace {
		skip = 0
	}
	var rows [][]string
	var worst *cluster.Report
	for _, r := range reports {
		ready, message := 0, r.Message
		for _, n := range r.Nodes {
			if n.Phase == claim.Ready {
				ready++
			}
		}
		if r.Phase != claim.Ready && (worst == nil || worst.Phase == claim.Progressing) {
			worst = r
		}
		row := []string{r.Namespace, r.Name, s.phase(r.Phase), fmt.Sprintf("%d/%d", ready, len(r.Nodes))}
		if versioned {
			row = append(row, cmp.Or(r.CatalogVersion, "-"))
		}
		rows = append(rows, append(row, message)[skip:])
	}
	var b strings.Builder
	s.table(&b, heading[skip:], rows)
	if worst != nil {
		b.WriteString("\nFor the cause: " + s.Command("purlin", "status", worst.Name, "-n", worst.Namespace) + "\n")
	}
	return b.String()
}

// Claim draws a claim's nodes as a tree, with advice under those in the way.
func (s Screen) Claim(r *cluster.Report) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s in %s: %s", s.paint(bold, r.Name), r.Namespace, s.phase(r.Phase))
	if r.CatalogVersion != "" {
		b.WriteString(s.paint(faint, " (catalog "+r.CatalogVersion+")"))
	}
	b.WriteString("\n")
	for part := range strings.SplitSeq(r.Message, " | ") { // An invalid claim's problems.
		s.wrap(&b, "", "", plain, part)
	}
	s.advice(&b, "  ", r.Advice)
	for _, warning := range r.Warnings {
		s.wrap(&b, s.paint(yellow, "warning: "), "  ", plain, warning)
	}
	branches := arrange(r.Nodes)
	if len(branches) > 0 {
		b.WriteString("\n")
	}
	ids, phases := 0, 0
	for _, br := range branches {
		ids, phases = max(ids, width(br.before+br.ID)), max(phases, len(br.Phase))
	}
	for _, br := range branches {
		name := br.ID
		if br.InTheWay {
			name = s.paint(bold, name)
		}
		indent := br.below + "   "
		line := pad(br.before+name, ids+2) + pad(s.phase(br.Phase), phases+2)
		s.wrap(&b, line, pad(br.below, width(line)), faint, br.note())
		if message := strings.TrimPrefix(br.Message, br.ID+" "); br.InTheWay || br.Phase == claim.Ready && message != "" {
			// The headline ends in the message of the node that matters most.
			if !strings.Contains(r.Message, br.Message) || len(br.Cause) == 0 && br.Phase != claim.Progressing {
				s.wrap(&b, indent, indent, plain, message)
			}
		}
		s.advice(&b, indent, br.Advice)
	}
	return b.String()
}

func (s Screen) advice(b *strings.Builder, indent string, a cluster.Advice) {
	for _, line := range a.Cause {
		s.wrap(b, indent+s.paint(faint, "> "), indent+s.paint(faint, ">   "), plain, line)
	}
	for _, step := range a.Next {
		s.wrap(b, indent, indent, faint, "To "+step.Why+":")
		b.WriteString(indent + "  " + s.Command(step.Command...) + "\n")
	}
}

// A branch is a node's place in the tree.
type branch struct {
	*cluster.Node
	// before is drawn before its id, and below before the lines under it.
	before, below string
	// also lists what it needs besides the nodes above it.
	also []string
}

func (br branch) note() string {
	var notes []string
	switch {
	case br.Reason == claim.ReasonBlocked || br.Reason == claim.ReasonStillNeeded:
		notes = append(notes, strings.TrimPrefix(br.Message, br.ID+" "))
	case br.InTheWay:
		notes = append(notes, br.Reason)
	case len(br.also) > 0:
		notes = append(notes, "also needs "+redact.Line(strings.Join(br.also, ", ")))
	}
	if br.OverriddenUntil != "" {
		notes = append(notes, "overridden until "+redact.Line(br.OverriddenUntil))
	}
	return strings.Join(notes, ", ")
}

// arrange hangs each node under the deepest node that it needs. So each appears
// once, below what it waits for, and keeps its place as phases change.
func arrange(nodes []cluster.Node) []branch {
	const deepest = 8 // A longer chain is drawn flat.
	depth, needs := map[string]int{}, map[string]map[string]bool{}
	children := map[string][]branch{}
	for i := range nodes {
		n := &nodes[i]
		if n.ID == "" || depth[n.ID] > 0 {
			continue
		}
		parent, all, implied := "", map[string]bool{}, map[string]bool{}
		for _, need := range n.Needs {
			if depth[need] > depth[parent] && depth[need] < deepest {
				parent = need
			}
			for id := range needs[need] {
				all[id], implied[id] = true, true
			}
			all[need] = true
		}
		also := slices.DeleteFunc(slices.Clone(n.Needs), func(id string) bool { return id == parent || implied[id] })
		depth[n.ID], needs[n.ID], children[parent] = depth[parent]+1, all, append(children[parent], branch{Node: n, also: also})
	}

	var branches []branch
	var visit func(parent, bars string)
	visit = func(parent, bars string) {
		for i, br := range children[parent] {
			under := bars
			switch last := i == len(children[parent])-1; {
			case parent == "":
			case last:
				br.before, under = bars+"└─ ", bars+"   "
			default:
				br.before, under = bars+"├─ ", bars+"│  "
			}
			if br.below = under + " "; len(children[br.ID]) > 0 {
				br.below = under + "│"
			}
			branches = append(branches, br)
			visit(br.ID, under)
		}
	}
	visit("", "")
	return branches
}
