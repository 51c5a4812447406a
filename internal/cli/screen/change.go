package screen

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/cluster"
	"github.com/purlin-dev/purlin/internal/cluster/planview"
)

var marks = map[tfplan.Action]struct {
	sign  string
	style style
}{
	tfplan.Create:    {"+", green},
	tfplan.Update:    {"~", yellow},
	tfplan.Replace:   {"-/+", red},
	planview.Destroy: {"-", red},
}

// Change shows what an approval would allow.
func (s Screen) Change(c *cluster.Change) string {
	var b strings.Builder
	s.wrap(&b, "", "", bold, c.Summary)
	if c.Unreadable != "" {
		s.wrap(&b, "\n", "", yellow, "The plan itself cannot be shown: "+c.Unreadable)
	}
	p := c.Plan
	if p == nil {
		return b.String()
	}
	for _, r := range p.Resources {
		mark := marks[r.Action]
		heading := fmt.Sprintf("%s %s %s", cmp.Or(mark.sign, "*"), r.Action, r.Address)
		if r.Imported && r.Action != tfplan.Import {
			heading += ", which it imports"
		}
		if r.Lost {
			heading, mark.style = heading+" again, empty: it was deleted outside Terraform", red
		}
		s.wrap(&b, "\n", "    ", mark.style, heading)
		for _, a := range r.Attributes {
			text, st := a.Path+" = "+cmp.Or(a.After, "null"), plain
			if a.Before != "" {
				text = a.Path + " = " + a.Before + " -> " + cmp.Or(a.After, "null")
			}
			if a.Replaces {
				text, st = text+" (forces replacement)", red
			}
			s.wrap(&b, "    ", "      ", st, text)
		}
	}
	b.WriteString("\n")
	if len(p.Outputs) > 0 {
		s.wrap(&b, "", "  ", plain, "Outputs that change: "+strings.Join(p.Outputs, ", "))
	}
	if len(p.Untracked) > 0 {
		s.wrap(&b, "", "", yellow, "Every value is masked: the module takes "+strings.Join(p.Untracked, ", ")+" from a Secret, and does not declare it sensitive.")
	}
	s.wrap(&b, "", "", bold, fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", p.Add, p.Change, p.Destroy))
	return b.String()
}

// Group shows every node that an approval would be for, and once what it would allow each.
func (s Screen) Group(g *cluster.Group) string {
	var b strings.Builder
	for _, m := range g.Members {
		b.WriteString(m.String() + "\n")
	}
	subject := g.Members[0].Node
	if len(g.Members) > 1 {
		subject = fmt.Sprintf("Each of these %d", len(g.Members))
	}
	return b.String() + s.Change(&cluster.Change{Summary: subject + " " + g.Summary, Plan: g.Plan, Unreadable: g.Unreadable})
}
