package simulate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// IsPin reports whether an object is a node's own copy of its module's source.
func IsPin(o resource.Object) bool { return o.Annotation(claim.AnnotationSource) != "" }

// namespaceSource makes up the source that a platform would have, at the revision Source.
// It returns nil for any name that no claim takes its modules from.
func (c *Cluster) namespaceSource(q resource.Query) resource.Object {
	r := claim.ObjectRef{APIVersion: q.APIVersion, Kind: q.Kind, Name: q.Name}
	if c.SourceDeleted || !c.sources[r] {
		return nil
	}
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(c.Source)))
	c.revisions[sum] = c.Source
	o := newObject(r.APIVersion, r.Kind, r.Name)
	o.Set(float64(1), "metadata", "generation")
	o["spec"] = map[string]any{"url": "https://" + MadeUp + ".invalid/" + r.Name, "interval": "10m"}
	o["status"] = map[string]any(c.fetched(o, "latest@sha256:"+sum))
	if c.SourceUnreachable {
		o.Set(c.unreachable(o)["conditions"], "status", "conditions")
	}
	return o
}

// fetch is source-controller, for a pin.
func (c *Cluster) fetch(pin resource.Object) resource.Object {
	switch {
	case pin.Map("status", "artifact") != nil:
		return nil
	case c.SourceUnreachable:
		return c.unreachable(pin)
	case pin.Ref().Kind == graph.GitRepository:
		return c.fetched(pin, "sha256:"+pin.Text("spec", "ref", "commit"))
	}
	return c.fetched(pin, pin.Text("spec", "ref", "digest"))
}

// fetchAtOnce fetches and protects the pins that some events created. A story has no step for that.
func (c *Cluster) fetchAtOnce(events []Event) {
	pins := slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return e.Action != Created || !IsPin(e.Object) })
	if len(pins) > 0 {
		c.used = c.inUse()
	}
	for _, e := range pins {
		c.tick(c.protect(e.Object))
	}
}

func (*Cluster) fetched(o resource.Object, revision string) resource.Object {
	return resource.Object{
		"observedGeneration": float64(o.Generation()), "conditions": []any{condition(o, "Ready", "True", "Succeeded", "")},
		"artifact": map[string]any{"revision": revision, "digest": revision[strings.Index(revision, "@")+1:]},
	}
}

func (*Cluster) unreachable(o resource.Object) resource.Object {
	return resource.Object{"conditions": []any{condition(o, "Ready", "False", "FetchFailed", simulatedFailure)}}
}

const artifactFailed = "ArtifactFailed"

// awaitSource is tofu-controller, for an object whose source has no artifact.
func (c *Cluster) awaitSource(o, status resource.Object) resource.Object {
	if ready := o.Condition("Ready"); ready.Text("reason") == artifactFailed && ready.Int("observedGeneration") == o.Generation() {
		return nil
	}
	return c.set(status, &run{object: o}, "Ready", "False", artifactFailed, "Source is not ready, artifact not found")
}

// SourceOf returns the revision of the modules that a Terraform object would run, or "" if it has none.
// One that only a catalog has named goes by its digest.
func (c *Cluster) SourceOf(terraform resource.Object) string {
	from := terraform.Map("spec", "sourceRef")
	if !strings.HasPrefix(from.Text("name"), terraform.Ref().Name+"-source-") {
		if c.SourceDeleted {
			return ""
		}
		return c.Source
	}
	_, sum, _ := strings.Cut(c.Get(from.Text("kind"), from.Text("name")).Text("status", "artifact", "revision"), ":")
	if revision, known := c.revisions[sum]; known {
		return revision
	}
	return sum
}
