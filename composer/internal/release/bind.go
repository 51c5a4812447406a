package release

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

const (
	revisionDigits = 10
	maxName        = 253
	// A Job's name becomes a label on its pods.
	maxRunName = 63
)

// bound is a node with its references filled in.
type bound struct {
	revision string
	objects  []*object
	// stages holds each stage's objects, with those of the node that it uses.
	stages [][]*object
	fixed  map[string]string
}

// A binder fills the references of one node.
type binder struct {
	// lookup returns an output's value. If it is nil, references stay as typed.
	lookup func(id, output string) (value, bool)
	have   []*object
	// amend, if it is set, may change an object before the revision is taken.
	amend func(*object)

	names map[string]string
	// inSecret says that sensitive values are allowed, and salts collects theirs.
	inSecret bool
	salts    []string
	stop     *stop
}

func (p *pass) bind(n *node, runRevision string) (*bound, *stop) {
	b := &binder{have: n.have, lookup: func(id, output string) (value, bool) {
		if from := p.byID[id]; from != nil {
			v, ok := from.values[output]
			return v, ok
		}
		return value{}, false
	}}
	b.amend = func(o *object) { p.widen(n, o) }
	want := b.bind(n.Node, runRevision)
	return want, b.stop
}

// bind returns a node's objects and their revision: a digest of the manifests,
// which hold a Secret's data only by way of its name. A run has its revision
// already, since that is in its name.
func (b *binder) bind(n *graph.Node, runRevision string) *bound {
	b.names = make(map[string]string, len(n.Objects))
	for _, o := range n.Objects {
		if b.names[o.Key] = o.Ref.Name; o.Naming == graph.ByRun {
			b.names[o.Key] = digest.Name(o.Ref.Name, runRevision, maxRunName)
		}
	}
	want := &bound{revision: runRevision}
	var parts []string
	for _, o := range n.Objects {
		want.objects = append(want.objects, b.object(o))
		parts = append(parts, want.objects[len(want.objects)-1].intent)
	}
	for _, s := range n.Stages {
		objects := slices.DeleteFunc(slices.Clone(want.objects), func(o *object) bool { return !slices.Contains(s.Use, o.record.Key) })
		parts = append(parts, strings.Join(s.Use, ","))
		for _, o := range s.Objects {
			objects = append(objects, b.object(o))
			parts = append(parts, objects[len(objects)-1].intent)
		}
		want.stages = append(want.stages, objects)
	}
	if want.revision == "" {
		want.revision = digest.Of(revisionDigits, parts...)
	}
	if len(n.Fixed) > 0 {
		want.fixed = make(map[string]string, len(n.Fixed))
		for name, f := range n.Fixed {
			want.fixed[name] = ref.FillJSON(f.Value, b.resolve)
		}
	}
	return want
}

func (b *binder) object(from graph.Object) *object {
	o := &object{ref: from.Ref, rule: from.Health, autoscaled: from.Autoscaled, record: record{Key: from.Key, Role: from.Role, Naming: from.Naming}}
	if from.Naming == graph.ByContent {
		o.data, b.names[from.Key] = b.content(from)
	}
	if from.Naming != "" {
		o.ref.Name = b.names[from.Key]
	}
	o.key, o.intent = keyOf(o.ref), ref.FillJSON(from.Manifest, b.resolve)
	if b.amend != nil && b.stop == nil {
		b.amend(o)
	}
	return o
}

// content returns the data of an object that is named by it, and that name.
func (b *binder) content(from graph.Object) (map[string]any, string) {
	b.inSecret, b.salts = from.Ref.Kind == "Secret", nil
	defer func() { b.inSecret = false }()

	text := make(map[string]string, len(from.Data))
	var parts []string
	for _, k := range sortedKeys(from.Data) {
		text[k] = ref.Fill(from.Data[k], b.resolve)
		parts = append(parts, k, text[k])
	}
	data := apiData(from.Ref.Kind, text)
	// Salts change with a restore. Keeping the name that this data has rolls no pod.
	if len(b.salts) > 0 {
		var same *object
		for _, o := range b.have {
			if o.ref.Kind == from.Ref.Kind && strings.HasPrefix(o.ref.Name, from.Ref.Name+"-") && reflect.DeepEqual(o.data, data) &&
				(same == nil || o.record.compare(same.record) > 0) {
				same = o
			}
		}
		if same != nil {
			return data, same.ref.Name
		}
	}
	return data, digest.Name(from.Ref.Name, digest.Of(revisionDigits, slices.Concat(b.salts, parts)...), maxName)
}

func (b *binder) resolve(r ref.Ref) (ref.Value, bool) {
	id, name := r.Output()
	if id == ref.ObjectRoot {
		return ref.String(b.names[name]), true
	}
	if b.lookup == nil {
		return nil, false
	}
	v, ok := b.lookup(id, name)
	switch {
	case b.stop != nil:
	case !ok:
		b.stop = refuse("OutputMissing", fmt.Sprintf("needs the output %q of %s, which has no such value", name, id))
	case v.sensitive && !b.inSecret:
		b.stop = refuse("SensitiveOutput", fmt.Sprintf("would put the sensitive output %q of %s outside a Secret; use it in env or files, or give the entry's ref.type", name, id))
	case v.sensitive:
		b.salts = append(b.salts, v.salt)
	}
	return v.json, b.stop == nil
}

// runOf returns a digest of a job with its references unfilled, so that a
// rotated password reruns no migration, and by their origins, so that a moved
// entry does not. It is empty for any other node.
func runOf(g *graph.Graph, n *graph.Node) string {
	if !slices.ContainsFunc(n.Objects, func(o graph.Object) bool { return o.Naming == graph.ByRun }) {
		return ""
	}
	var parts []string
	for _, o := range n.Objects {
		parts = append(parts, o.Manifest)
		for _, k := range sortedKeys(o.Data) {
			parts = append(parts, k, o.Data[k])
		}
	}
	var moves []string
	for _, id := range n.Needs {
		if origin := g.Node(id).Origin; origin != id {
			moves = append(moves, "$("+id+".", "$("+origin+".")
		}
	}
	for i := 0; i < len(parts) && len(moves) > 0; i++ {
		parts[i] = strings.NewReplacer(moves...).Replace(parts[i])
	}
	return digest.Of(revisionDigits, parts...)
}
