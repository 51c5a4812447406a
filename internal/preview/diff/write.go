package diff

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

var signs = map[Change]string{Added: "+", Removed: "-", Changed: "~", Affected: " "}

// podSpec matches the way to a pod's fields, which would fill half a line.
var podSpec = regexp.MustCompile(`^spec\.(jobTemplate\.spec\.)?template\.spec\.`)

// Text returns the report for a terminal.
func (r Report) Text() string {
	var p fielddiff.Page
	for _, c := range r.Claims {
		p.Line("%s/%s: %s", c.Namespace, c.Name, c.Change)
		c.write(&p, "  ")
		p.Line("")
	}
	p.Wrap("", r.conclusion())
	return p.String()
}

// Markdown returns the report for a pull request: a table for each claim, with the
// fields folded below it. Only names and our own words stand outside a code block.
func (r Report) Markdown() string {
	var p fielddiff.Page
	p.Line("## Purlin diff")
	p.Line("")
	p.Line("%s", r.conclusion())
	for _, c := range r.Claims {
		p.Line("")
		p.Line("### `%s/%s`: %s", c.Namespace, c.Name, c.Change)
		p.Line("")
		if c.Cost != nil {
			p.Line("Cost: %s.", c.Cost.summary())
			p.Line("")
		}
		if len(c.Nodes) > 0 {
			p.Line("| Node | Change | Effects |")
			p.Line("|---|---|---|")
			for _, n := range c.Nodes {
				p.Line("| `%s` | %s | %s |", n.ID, n.Change, n.cell())
			}
			p.Line("")
		}
		var details fielddiff.Page
		c.write(&details, "")
		p.Folded("Details", Report{Claims: []Claim{c}}.Has(Refuse) || len(c.Warnings) > 0, &details)
	}
	return p.String()
}

func (n Node) cell() string {
	var labels []string
	for _, e := range n.Effects {
		if e.condition() == "" && (e.Kind == Destroy || e.Kind == Refuse || e.Kind == Downtime) {
			labels = append(labels, "**"+e.label()+"**")
		} else {
			labels = append(labels, e.label())
		}
	}
	return strings.Join(labels, ", ")
}

func (e Effect) label() string {
	if e.condition() != "" {
		return string(e.Kind) + "?"
	}
	return string(e.Kind)
}

func (c Claim) write(p *fielddiff.Page, indent string) {
	for _, problem := range c.Problems {
		p.Wrap(indent, problem)
	}
	for _, warning := range c.Warnings {
		p.Wrap(indent+"warning: ", warning)
	}
	c.Cost.write(p, indent)
	inner := indent + "    "
	for _, n := range c.Nodes {
		if n.MovedFrom != "" {
			p.Line("%s%s %s (was %s)", indent, signs[n.Change], n.ID, n.MovedFrom)
		} else {
			p.Line("%s%s %s", indent, signs[n.Change], n.ID)
		}
		for _, e := range n.Effects {
			detail := e.Detail
			if e.condition() != "" {
				detail = "if " + e.condition() + ": " + detail
			}
			p.Wrap(fmt.Sprintf("%s%-8s ", inner, e.label()), detail)
		}
		for _, f := range n.Settings {
			p.Field(inner, f, "")
		}
		for _, o := range n.Objects {
			p.Line("%s%s %s %s", inner, signs[o.Change], o.Kind, strings.TrimSuffix(o.Name+", at "+o.Stage, ", at "))
			for _, f := range o.Fields {
				f.Path = podSpec.ReplaceAllString(f.Path, "pod.")
				p.Field(inner+"  ", f, "")
			}
		}
	}
}

var totals = map[Kind]string{
	Approve: "to approve", Apply: "to apply", Run: "to run", Restart: "to restart", Downtime: "with downtime", Stop: "to stop",
	Retain: "to retain", Destroy: "to destroy", Refuse: "refused", Hold: "held",
}

// conclusion counts claims by change and nodes by effect. It always counts destroys.
func (r Report) conclusion() string {
	if len(r.Claims) == 0 {
		return "No changes."
	}
	changes := map[Change]int{"unchanged": r.Unchanged}
	for _, c := range r.Claims {
		changes[c.Change]++
	}
	var claims, nodes []string
	for _, c := range []Change{Added, Changed, Removed, Affected, Invalid, "unchanged"} {
		if changes[c] > 0 {
			claims = append(claims, fmt.Sprintf("%d %s", changes[c], c))
		}
	}
	for _, kind := range Kinds {
		switch sure, maybe := r.count(kind, true), r.count(kind, false); {
		case maybe > 0 && sure == 0:
			nodes = append(nodes, fmt.Sprintf("up to %d %s", maybe, totals[kind]))
		case maybe > 0:
			nodes = append(nodes, fmt.Sprintf("%d-%d %s", sure, sure+maybe, totals[kind]))
		case sure > 0 || kind == Destroy:
			nodes = append(nodes, fmt.Sprintf("%d %s", sure, totals[kind]))
		}
	}
	return "Claims: " + strings.Join(claims, ", ") + ". Nodes: " + strings.Join(nodes, ", ") + "." + r.costConclusion()
}
