package simulate

import (
	"reflect"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A composite is what Crossplane and the function know of a claim beside its object.
type composite struct {
	graph   *graph.Graph
	invalid error
	// refs is spec.crossplane.resourceRefs, by resource key.
	refs map[string]claim.ObjectRef
	// restored says that refs came from a backup.
	restored bool
	// queries are those of the last call.
	queries map[string]resource.Query
}

// Apply creates or edits a claim. g is its graph, or else invalid says why it has none.
func (c *Cluster) Apply(cl claim.Claim, g *graph.Graph, invalid error) {
	o := c.Get(claim.Kind, cl.Name)
	if o == nil {
		o = c.Put(With(newObject(claim.APIVersion, claim.Kind, cl.Name), c.Namespace, "metadata", "namespace"))
		c.claims[cl.Name] = &composite{}
	} else if !reflect.DeepEqual(o.Get("spec"), any(cl.Spec)) {
		o = nextGeneration(o)
	}
	c.Put(With(o, cl.Spec, "spec"))
	c.claims[cl.Name].graph, c.claims[cl.Name].invalid = g, invalid
	if g == nil {
		return
	}
	for _, n := range g.Nodes {
		c.sources[n.Source.Ref] = true
		for _, out := range n.Outputs {
			if !slices.ContainsFunc(c.outputs[out.Secret], func(o graph.Output) bool { return o.Field == out.Field }) {
				c.outputs[out.Secret] = append(c.outputs[out.Secret], out)
			}
		}
	}
}

// Status returns a claim's status.
func (c *Cluster) Status(name string) claim.Status { return claim.StatusOf(c.Get(claim.Kind, name)) }

// Annotate sets an annotation on a claim, or removes it if value is empty.
func (c *Cluster) Annotate(name, key, value string) {
	var v any
	if value != "" {
		v = value
	}
	c.Put(With(c.Get(claim.Kind, name), v, "metadata", "annotations", key))
}

// LoseStatus erases a claim's status.
func (c *Cluster) LoseStatus(name string) { c.Put(With(c.Get(claim.Kind, name), nil, "status")) }

// DeleteClaim deletes a claim. The garbage collector takes its objects over the next ticks.
func (c *Cluster) DeleteClaim(name string) {
	delete(c.objects, id{claim.Kind, name})
	delete(c.claims, name)
}

// Restore replaces the namespace with its backup: the same objects with new
// UIDs, no owners and no status.
func (c *Cluster) Restore() {
	for _, o := range c.List("") {
		if o.Terminating() {
			c.remove(o)
			continue
		}
		c.Put(With(With(With(o, nil, "status"), nil, "metadata", "uid"), nil, "metadata", "ownerReferences"))
	}
	clear(c.runs)
	clear(c.cache)
	clear(c.applied)
	for _, cl := range c.claims {
		cl.refs, cl.queries = nil, nil
	}
}

// RestoreClaimsAlone replaces the namespace with a backup of only its claims. It returns what was left out.
func (c *Cluster) RestoreClaimsAlone() (rest []resource.Object) {
	for _, o := range c.List("") {
		switch {
		case o.Ref().Kind == claim.Kind:
			c.Put(With(With(o, nil, "status"), nil, "metadata", "uid"))
			c.claims[o.Ref().Name].restored = true
		case o.Label(claim.LabelClaim) != "" || o.Ref().Kind == "Secret":
			c.remove(o)
			rest = append(rest, o)
		}
	}
	return rest
}

// Objects returns the objects of one of a claim's nodes, sorted, leaving out Usages and outputs.
func (c *Cluster) Objects(name, node string) []resource.Object {
	return slices.DeleteFunc(c.List(""), func(o resource.Object) bool {
		return o.Label(claim.LabelClaim) != name || o.Label(claim.LabelNode) != node || o.Annotation(claim.AnnotationRecord) == ""
	})
}
