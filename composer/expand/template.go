package expand

import (
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

// input returns the common part of a template's input, with the named settings of the environment.
func (x *expansion) input(e *entry, name string, settings ...string) catalog.Input {
	return catalog.Input{
		Claim:       catalog.ClaimInput{Name: x.claim.Name, Namespace: x.claim.Namespace},
		Node:        catalog.NodeInput{ID: e.node.ID, Key: e.key, Name: name, Labels: x.labels(e)},
		Environment: x.env.Input(settings...),
	}
}

func (x *expansion) labels(e *entry) map[string]string {
	return map[string]string{claim.LabelClaim: x.claim.Name, claim.LabelNode: e.node.ID}
}

// run evaluates a template, and makes its result the entry's node.
func (x *expansion) run(e *entry, name string, in any) {
	t := x.catalog.Template(name)
	out, err := x.catalog.Evaluate(t, in, x.labels(e))
	if err != nil {
		x.blameCatalog(e, err)
		return
	}
	x.adopt(e, out, t.KindsIn(x.env))
}

// blameCatalog reports a fault that the claim's author cannot fix.
func (x *expansion) blameCatalog(e *entry, err error) {
	first, _, _ := strings.Cut(err.Error(), "\n")
	x.problems = append(x.problems, claim.Problem{Path: e.path, AtKey: true, InCatalog: true, Message: "the catalog cannot expand this entry: " + first})
	e.broken = true
}
