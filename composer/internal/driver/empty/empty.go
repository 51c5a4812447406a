// Package empty drives an infra entry whose type has no module and no objects in its environment.
//
// Such a node sends nothing, and passes as soon as it has its outputs. It never
// takes the place of something that the entry has made.
package empty

import (
	"fmt"
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// Driver drives nodes of the kind Empty.
type Driver struct{ driver.Base }

// made returns an object that the entry has from before it was empty, and that may hold data.
func made(n *driver.Node) *driver.Object {
	if main := driver.MainOf(n.Existing); main != nil {
		return main
	}
	for _, o := range n.Existing {
		if o.Record.OwnsData() && o.Record.Naming == "" {
			return o
		}
	}
	return nil
}

// Outputs gives none while the entry has what it made, so that not even an override turns its dependants away from that.
func (Driver) Outputs(v driver.View, n *driver.Node) driver.Outputs {
	if made(n) != nil {
		return driver.Outputs{}
	}
	return driver.ReadDeclared(v, n)
}

// Target returns a step with no objects. Its release changes with the places that its outputs are read from.
func (Driver) Target(_ driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	s, parts := driver.Step{Revision: "empty"}, []string{n.StableID}
	for _, name := range slices.Sorted(maps.Keys(n.Outputs)) {
		o := n.Outputs[name]
		s.Revision, parts = driver.External, append(parts, name, string(ref.Marshal([]claim.SecretKey{o.Secret, o.ConfigMap})))
	}
	if len(n.Derived) > 0 {
		s.Revision = driver.External
	}
	s.Release = digest.Of(driver.DigestDigits, parts...)
	return s, nil
}

// Assess finds an output that is to come from a Secret or a ConfigMap, and is not there.
func (Driver) Assess(_ driver.View, n *driver.Node, _ driver.Step) health.Verdict {
	for _, name := range slices.Sorted(maps.Keys(n.Outputs)) {
		if _, ok := n.Current.Values[name]; !ok {
			return driver.OutputMissing(n, name)
		}
	}
	return health.Verdict{}
}

// Check refuses to drop what the entry has made. To remove the entry does that by its deletionPolicy.
func (Driver) Check(_ driver.View, n *driver.Node, _ driver.Change) []driver.Finding {
	o := made(n)
	if o == nil {
		return nil
	}
	return []driver.Finding{driver.Refusal(claim.ReasonChangeRefused, fmt.Sprintf(
		"cannot become %s while it has its %s, which may hold data; undo the change, or remove the entry and add it again once that has gone",
		ref.AsText(ref.Value(n.Fixed[graph.FixedType].Value)), o.Ref))}
}
