package plan

import (
	"fmt"
	"strings"

	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/cli/spell"
	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

func (s State) String() string {
	switch {
	case s.From == fromNone:
		return "none was read, so everything is new"
	case s.Empty:
		return "none yet (" + s.Location + ")"
	}
	return s.Location
}

func (n Node) summary() string {
	switch {
	case n.Outcome != Planned:
		return string(n.Outcome)
	case n.Counts == tfplan.Counts{} && len(n.Resources)+len(n.Outputs) > 0:
		return "only its state changes"
	case n.Observed && n.Counts != tfplan.Counts{}:
		return "has drifted"
	}
	return fmt.Sprint(n.Counts)
}

// conclusion gives the totals, and says what they leave out or rest on.
func (r Report) conclusion() string {
	if len(r.nodes()) == 0 {
		return "Nothing to plan: no claim has a Terraform node."
	}
	var unplanned, stateless, problems int
	for _, n := range r.nodes() {
		if problems += len(n.Problems); n.Outcome != Planned {
			unplanned++
		} else if n.State.From == fromNone {
			stateless++
		}
	}
	text := "Plan: " + r.Total().String() + "."
	if unplanned > 0 {
		text = fmt.Sprintf("Incomplete: no plan for %s. Otherwise: %s.", spell.Count(unplanned, "node"), r.Total())
	}
	if stateless > 0 {
		text += fmt.Sprintf(" No state was read for %s; --state live reads it.", spell.Count(stateless, "node"))
	}
	if problems > 0 {
		text += fmt.Sprintf(" Fix %s first.", spell.Count(problems, "problem"))
	}
	return text
}

// Text returns the report for a terminal.
func (r Report) Text() string {
	var p fielddiff.Page
	for _, c := range r.Claims {
		if len(c.Nodes) > 0 {
			p.Line("%s/%s", c.Namespace, c.Name)
		}
		for _, n := range c.Nodes {
			p.Line("  %s (%s): %s", n.ID, n.Type, n.summary())
			n.write(&p, "    ")
			p.Line("")
		}
	}
	p.Wrap("", r.conclusion())
	return p.String()
}

// Markdown returns the report for a pull request. A plan that destroys, or has a problem, is unfolded.
func (r Report) Markdown() string {
	var p fielddiff.Page
	p.Line("## Purlin plan")
	p.Line("")
	p.Line("%s", r.conclusion())
	for _, c := range r.Claims {
		if len(c.Nodes) > 0 {
			p.Line("")
			p.Line("### `%s/%s`", c.Namespace, c.Name)
		}
		for _, n := range c.Nodes {
			var details fielddiff.Page
			n.write(&details, "")
			p.Line("")
			p.Folded(fmt.Sprintf("<code>%s</code> (%s): %s", n.ID, n.Type, n.summary()), n.Destroy+len(n.Problems) > 0, &details)
		}
	}
	return p.String()
}

func (n Node) write(p *fielddiff.Page, indent string) {
	p.Wrap(indent+"state:   ", n.State.String())
	if len(n.Unknown) > 0 {
		p.Wrap(indent+"unknown: ", strings.Join(n.Unknown, ", "))
	}
	for _, r := range n.Resources {
		if r.Imported && r.Action != tfplan.Import {
			p.Line("%s%-9s%s", indent, tfplan.Import, r.Address)
		}
		p.Line("%s%-9s%s", indent, r.Action, r.Address)
		if r.Action == tfplan.Create {
			continue
		}
		for _, f := range r.Fields {
			note := ""
			if f.ForcesReplacement {
				note = " (forces replacement)"
			}
			p.Field(indent+"  ", f.Field, note)
		}
	}
	if len(n.Outputs) > 0 && !n.State.Empty {
		p.Wrap(indent+"outputs: ", strings.Join(n.Outputs, ", ")+" may change")
	}
	for _, note := range n.Notes {
		p.Wrap(indent+"note:    ", note)
	}
	for _, problem := range n.Problems {
		p.Wrap(indent+"problem: ", problem)
	}
}
