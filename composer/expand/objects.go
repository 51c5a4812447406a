package expand

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// adopt makes a template's output the entry's node, once it has checked what
// no template may do, and draws an edge for each reference in it.
func (x *expansion) adopt(e *entry, out *catalog.Result, kinds []catalog.Kind) {
	if x.report(e.path, out.Problems); len(out.Problems) > 0 {
		return
	}
	e.node.Objects, e.node.Stages = out.Objects, out.Stages
	if slices.ContainsFunc(out.Objects, func(o graph.Object) bool { return o.Naming == graph.ByRun }) {
		e.node.Kind = graph.Job
	}
	if e.node.Fixed == nil {
		e.node.Fixed = out.Fixed
	}
	for _, o := range out.All() {
		x.size += 2 * len(o.Manifest)
		for _, text := range o.Data {
			x.size += len(text) * 4 / 3
		}
		x.checkSize(e, o)
		if len(o.Generate) > 0 && (e.infra == nil || e.node.Kind == graph.Terraform) {
			x.blameCatalog(e, fmt.Errorf("it generates %s, and only a type of objects can, since nothing else retains it", o.Ref))
		}
		if !slices.ContainsFunc(kinds, func(k catalog.Kind) bool { return k.APIVersion == o.Ref.APIVersion && k.Kind == o.Ref.Kind }) {
			x.blameCatalog(e, fmt.Errorf("it emits %s %s, which its kinds do not list", o.Ref.APIVersion, o.Ref.Kind))
		}
		x.claimName(e, o.Ref)
		for _, r := range ref.Parse(o.Manifest).Refs() {
			x.link(e, out, r, false)
		}
		for _, r := range catalog.DataRefs(o) {
			x.link(e, out, r, o.Ref.Kind == "Secret")
		}
	}
}

func (x *expansion) checkSize(e *entry, o graph.Object) {
	if len(o.Manifest) > graph.MaxManifestBytes {
		x.problems.Add(e.path, "its %s is larger than the limit of %d KiB; move long text to files", o.Ref.Kind, graph.MaxManifestBytes>>10)
	}
}

// claimName gives an object's name to one entry.
func (x *expansion) claimName(e *entry, r claim.ObjectRef) {
	if r.Kind == "ServiceAccount" && x.reserves(r.Kind, r.Name) {
		x.problems.AddKey(e.path, "its %s would take a name that is the platform's; rename the claim or the entry", r)
	}
	if other := x.names[r]; other != nil && other != e {
		x.problems.AddKey(e.path, "its %s has the same name as that of %s; rename one of them", r, other.node.ID)
	}
	x.names[r] = e
}

// link checks one reference in a template's output. The claim's own references
// were checked before, so a fault here is the catalog's.
func (x *expansion) link(e *entry, out *catalog.Result, r ref.Ref, inSecret bool) {
	if _, _, ok := r.Generated(); ok {
		if err := checkGenerated(out, r, inSecret); err != nil {
			x.blameCatalog(e, err)
		}
		return
	}
	id, name := r.Output()
	if id == ref.ObjectRoot {
		copied := e.pods != nil && e.pods.copies[name].Copy != nil
		if !copied && !slices.ContainsFunc(out.Objects, func(o graph.Object) bool { return o.Key == name }) {
			x.blameCatalog(e, fmt.Errorf("%s names none of its objects", r))
		}
		return
	}
	if kind, object, key := r.Key(); kind != "" {
		if read := (graph.Read{Kind: kind, Name: object, Key: key}); !slices.Contains(e.node.Reads, read) {
			e.node.Reads = append(e.node.Reads, read)
		}
		if !inSecret {
			x.blameCatalog(e, fmt.Errorf("it puts %s outside a Secret", r))
		}
		return
	}
	from := x.byID[id]
	if from == nil {
		x.blameCatalog(e, fmt.Errorf("%s names no node; write $%[1]s to keep it as text", r))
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

// report records the problems that a template or a type found, by dotted path below at.
func (x *expansion) report(at claim.Path, problems map[string]string) {
	for _, path := range sortedKeys(problems) {
		x.problems.Add(at.Field(strings.FieldsFunc(path, func(r rune) bool { return r == '.' })...), "%s", problems[path])
	}
}

// expandObjects finishes an entry whose type is made of objects. It has no
// variables, so its inputs only order it.
func (x *expansion) expandObjects(e *entry) {
	x.refuseModuleFields(e)
	x.adoptObjects(e, e.infra.instance.Objects)
}

// adoptObjects is adopt, for the objects of a type.
func (x *expansion) adoptObjects(e *entry, out *catalog.Result) {
	x.checkOutputs(e, out)
	if !slices.ContainsFunc(out.Objects, func(o graph.Object) bool { return o.Role == graph.Main }) {
		x.blameCatalog(e, errors.New(`one of its objects needs role: "Main"`))
	}
	x.adopt(e, out, e.infra.typ.Kinds)
}

func (x *expansion) refuseModuleFields(e *entry) {
	in := e.infra
	if in.State != nil {
		x.problems.AddKey(e.path.Field("state"), "needs a Terraform module, and in environment %s %s is not one", x.env.Name, in.typ.Name)
	}
	if in.Mode == "Observe" {
		x.problems.Add(e.path.Field("mode"), "needs a Terraform module, and in environment %s %s is not one", x.env.Name, in.typ.Name)
	}
}
