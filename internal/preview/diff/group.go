package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

// A part is one node of a claim or, if the node has no id, the problems that make the claim invalid.
type part struct {
	claim Claim
	node  Node
	// texts says what happens to it, without its own names: with its values as they are, and then with the names in them replaced.
	texts [2]string
}

// GroupedText is Text for many claims. What happens alike in several is shown once, and the rest under each claim.
func (r Report) GroupedText() string {
	parts, counts := r.parts(), map[string]int{}
	for _, pt := range parts {
		for _, text := range slices.Compact(slices.Clone(pt.texts[:])) {
			counts[text]++
		}
	}
	var order []string
	groups := map[string][]part{}
	for _, pt := range parts {
		text := pt.texts[0]
		if counts[pt.texts[1]] > counts[text] {
			text = pt.texts[1]
		}
		if groups[text] = append(groups[text], pt); len(groups[text]) == 1 {
			order = append(order, text)
		}
	}

	var b strings.Builder
	shown := map[[3]string]bool{}
	for _, text := range order {
		if members := groups[text]; len(members) > 1 {
			b.WriteString(heading(members) + text + "\n")
			for _, pt := range members {
				shown[[3]string{pt.claim.Namespace, pt.claim.Name, pt.node.ID}] = true
			}
		}
	}
	var p fielddiff.Page
	for _, c := range r.Claims {
		whole := len(c.Nodes) + len(c.Problems)
		c.Nodes = slices.DeleteFunc(slices.Clone(c.Nodes), func(n Node) bool { return shown[[3]string{c.Namespace, c.Name, n.ID}] })
		if shown[[3]string{c.Namespace, c.Name}] {
			c.Problems = nil
		}
		if whole == 0 || len(c.Nodes)+len(c.Problems) > 0 {
			p.Line("%s/%s: %s", c.Namespace, c.Name, c.Change)
			c.write(&p, "  ")
			p.Line("")
		}
	}
	p.Wrap("", r.conclusion())
	return b.String() + p.String()
}

// place matches the start of a problem that says where in a file it is.
var place = regexp.MustCompile(`^.*?:\d+:\d+: `)

func (r Report) parts() []part {
	var parts []part
	for _, c := range r.Claims {
		if len(c.Problems) > 0 {
			var p fielddiff.Page
			p.Line("  %s", c.Change)
			for _, problem := range c.Problems {
				p.Wrap("      ", place.ReplaceAllString(problem, ""))
			}
			parts = append(parts, part{claim: c, texts: [2]string{p.String(), p.String()}})
		}
		for _, n := range c.Nodes {
			same := func(text string) string { return text }
			parts = append(parts, part{c, n, [2]string{n.nameless(same), n.nameless(namesIn(c, n))}})
		}
	}
	return parts
}

// nameless writes a node without its key and the names of its objects.
func (n Node) nameless(value func(string) string) string {
	if section, _, keyed := strings.Cut(n.ID, "."); keyed {
		n.ID = section + ".*"
	}
	fields := func(own []fielddiff.Field) []fielddiff.Field {
		own = slices.Clone(own)
		for i := range own {
			own[i].From, own[i].To = value(own[i].From), value(own[i].To)
		}
		return own
	}
	n.Effects, n.Objects, n.Settings = slices.Clone(n.Effects), slices.Clone(n.Objects), fields(n.Settings)
	for i := range n.Effects {
		n.Effects[i].Detail = value(n.Effects[i].Detail)
	}
	for i := range n.Objects {
		n.Objects[i].Name, n.Objects[i].Fields = "*", fields(n.Objects[i].Fields)
	}
	var p fielddiff.Page
	Claim{Nodes: []Node{n}}.write(&p, "  ")
	return p.String()
}

// namesIn returns a function that puts a placeholder for each name of the node's own, where that is a whole word.
func namesIn(c Claim, n Node) func(string) string {
	placeholders := map[string]string{}
	for _, o := range n.Objects {
		placeholders[o.Name] = "<name>"
	}
	placeholders[c.Namespace], placeholders[c.Name] = "<namespace>", "<claim>"
	var names []string
	for name := range placeholders {
		if name != "" {
			names = append(names, regexp.QuoteMeta(name))
		}
	}
	pattern := regexp.MustCompile(`\b(` + strings.Join(names, "|") + `)\b`)
	pattern.Longest()
	return func(text string) string {
		return pattern.ReplaceAllStringFunc(text, func(name string) string { return placeholders[name] })
	}
}

// heading names a group's first few members, or all of them if they would be refused or lose something.
func heading(members []part) string {
	const mostNamed = 6
	first := members[0]
	alone := Report{Claims: []Claim{{Change: first.claim.Change, Nodes: []Node{first.node}}}}
	grave := alone.Has(Refuse) || alone.Has(Destroy)
	var names []string
	for i, pt := range members {
		if i == mostNamed && !grave {
			names = append(names, fmt.Sprintf("and %d more, which -o json lists", len(members)-i))
			break
		}
		names = append(names, strings.TrimSuffix(pt.claim.Namespace+"/"+pt.claim.Name+":"+pt.node.ID, ":"))
	}
	var p fielddiff.Page
	p.Wrap(fmt.Sprintf("%d alike: ", len(members)), strings.Join(names, ", "))
	return p.String()
}
