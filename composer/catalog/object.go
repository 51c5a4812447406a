package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// rawObject is std.#Object.
type rawObject struct {
	Manifest map[string]any `json:"manifest"`
	Role     graph.Role     `json:"role"`
	Named    graph.Naming   `json:"named"`
	Health   *graph.Health  `json:"health"`
}

// finishObjects returns a node's objects with those named by content first,
// since the others refer to their names.
func finishObjects(raw map[string]rawObject, labels map[string]string) ([]graph.Object, error) {
	var objects []graph.Object
	for _, key := range sortedKeys(raw) {
		o, err := raw[key].finish(key, labels)
		if err != nil {
			return nil, fmt.Errorf("object %q %w", key, err)
		}
		objects = append(objects, o)
	}
	rank := func(o graph.Object) int {
		return slices.Index([]bool{o.Naming == graph.ByContent, o.Ref.Kind == "ServiceAccount", o.Role != "", true}, true)
	}
	slices.SortStableFunc(objects, func(a, b graph.Object) int { return rank(a) - rank(b) })
	return objects, nil
}

func (raw rawObject) finish(key string, labels map[string]string) (graph.Object, error) {
	o := graph.Object{Key: key, Role: raw.Role, Naming: raw.Named, Health: raw.Health}
	m, metadata := raw.Manifest, object(raw.Manifest, "metadata")
	o.Ref.APIVersion, _ = m["apiVersion"].(string)
	o.Ref.Kind, _ = m["kind"].(string)
	o.Ref.Name, _ = metadata["name"].(string)
	switch {
	case o.Ref.APIVersion == "" || o.Ref.Kind == "" || o.Ref.Name == "":
		return o, errors.New("needs apiVersion, kind and metadata.name")
	case strings.Contains(o.Ref.Name, "$("):
		return o, errors.New("has a reference in its name")
	case metadata["namespace"] != nil:
		return o, errors.New("sets metadata.namespace; leave it out, and it is the claim's")
	case o.Ref.Kind == "Secret" && o.Naming != graph.ByContent:
		return o, errors.New(`is a Secret, so it needs named: "Content"; the values of any other object are kept in an annotation`)
	}
	if o.Health != nil {
		if err := health.IsRule(o.Health.Healthy, o.Health.Failed); err != nil {
			return o, fmt.Errorf("has a bad health rule: %w", err)
		}
	}

	o.Autoscaled = health.Is(health.Deployment, o.Ref) && object(m, "spec")["replicas"] == nil

	if object(metadata, "labels") == nil {
		metadata["labels"] = map[string]any{}
	}
	for k, v := range labels {
		object(metadata, "labels")[k] = v
	}
	if o.Naming != "" {
		metadata["name"] = ref.Ref{Path: []string{ref.ObjectRoot, key}}.String()
	}
	if o.Naming == graph.ByContent {
		if err := takeData(&o, m); err != nil {
			return o, err
		}
	}
	o.Manifest = string(ref.Marshal(m))
	return o, nil
}

// takeData moves the text of a Secret or a ConfigMap out of its manifest.
func takeData(o *graph.Object, m map[string]any) error {
	from, other := "data", "binaryData"
	if o.Ref.Kind == "Secret" {
		from, other = "stringData", "data"
	}
	if (o.Ref.Kind != "Secret" && o.Ref.Kind != "ConfigMap") || m[other] != nil {
		return errors.New("is named by content, so it must be a Secret with stringData or a ConfigMap with data")
	}
	o.Data = map[string]string{}
	for k, v := range object(m, from) {
		text, ok := v.(string)
		if !ok {
			return fmt.Errorf("has %s.%s, which is not text", from, k)
		}
		o.Data[k] = text
	}
	delete(m, from)
	m["immutable"] = true
	return nil
}

// maxManifestBytes lets an object's annotations, which may hold 256 KiB, keep
// both its intent and the one to roll back to.
const maxManifestBytes = 100 << 10

// adopt makes a template's output the entry's node, once it has checked what
// no template may do, and draws an edge for each reference in it.
func (x *expansion) adopt(e *entry, out *output, kinds []Kind) {
	if x.report(e.path, out.problems); len(out.problems) > 0 {
		return
	}
	e.node.Objects, e.node.Stages = out.objects, out.stages
	if e.node.Fixed == nil {
		e.node.Fixed = out.fixed
	}
	for _, o := range out.all() {
		x.size += 2 * len(o.Manifest)
		for _, text := range o.Data {
			x.size += len(text) * 4 / 3
		}
		if len(o.Manifest) > maxManifestBytes {
			x.problems.Add(e.path, "its %s is larger than the limit of %d KiB; move long text to files", o.Ref.Kind, maxManifestBytes>>10)
		}
		if !slices.ContainsFunc(kinds, func(k Kind) bool { return k.APIVersion == o.Ref.APIVersion && k.Kind == o.Ref.Kind }) {
			x.blameCatalog(e, fmt.Errorf("it emits %s %s, which its kinds do not list", o.Ref.APIVersion, o.Ref.Kind))
		}
		x.claimName(e, o.Ref)
		for _, r := range ref.Parse(o.Manifest).Refs() {
			x.link(e, out, r, false)
		}
		for _, r := range dataRefs(o) {
			x.link(e, out, r, o.Ref.Kind == "Secret")
		}
	}
}

// claimName gives an object's name to one entry.
func (x *expansion) claimName(e *entry, r claim.ObjectRef) {
	if r.Kind == "ServiceAccount" && x.env.reserves(r.Kind, r.Name) {
		x.problems.AddKey(e.path, "its %s would take a name that is the platform's; rename the claim or the entry", r)
	}
	if other := x.names[r]; other != nil && other != e {
		x.problems.AddKey(e.path, "its %s has the same name as that of %s; rename one of them", r, other.node.ID)
	}
	x.names[r] = e
}

// link checks one reference in a template's output. The claim's own references
// were checked before, so a fault here is the catalog's.
func (x *expansion) link(e *entry, out *output, r ref.Ref, inSecret bool) {
	id, name := r.Output()
	if id == ref.ObjectRoot {
		if !slices.ContainsFunc(out.objects, func(o graph.Object) bool { return o.Key == name }) {
			x.blameCatalog(e, fmt.Errorf("%s names none of its objects", r))
		}
		return
	}
	from := x.byID[id]
	if from == nil {
		x.blameCatalog(e, fmt.Errorf("%s names no node", r))
		return
	}
	e.need(id, e.path)
	switch o, ok := from.output(name); {
	case from.broken:
	case !ok:
		x.blameCatalog(e, fmt.Errorf("%s names no output", r))
	case o.Sensitive && !inSecret:
		x.blameCatalog(e, fmt.Errorf("it puts the sensitive %s outside a Secret", r))
	}
}
