package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

const (
	maxName = 253
	// The name of a run becomes a label on its pods.
	maxLabel = 63
)

// A binder fills the references of one node. The zero value leaves those to outputs as they were typed.
type binder struct {
	view  *view
	node  *driver.Node
	amend func(*driver.Object)

	names map[string]string
	// readBytes counts the text that has come from Secrets and ConfigMaps.
	readBytes int
	// inSecret says that sensitive values are allowed, and salts collects theirs.
	inSecret bool
	salts    []string
	// largest is the largest output in the object at hand, and dataBytes the size of its data.
	largest   outputSize
	dataBytes int
	stop      *driver.Finding
}

func (v *view) Bind(n *driver.Node, how driver.Binding) (*driver.Revision, *driver.Finding) {
	b := &binder{view: v, node: n, amend: v.amendments(cmp.Or(how.As, n.Node), how.Amend)}
	b.checkSecrets()
	rev := b.bind(cmp.Or(how.As, n.Node), how.Revision)
	return rev, b.stop
}

// bind returns a node's objects and their revision: a digest of the manifests,
// which hold a Secret's data only by way of its name. A run has its revision
// already, since that is in its name.
func (b *binder) bind(n *graph.Node, revision string) *driver.Revision {
	b.names = make(map[string]string, len(n.Objects))
	for _, o := range n.Objects {
		if b.names[o.Key] = o.Ref.Name; o.Naming == graph.ByRun {
			b.names[o.Key] = digest.Name(o.Ref.Name, revision, maxLabel)
		}
	}
	rev := &driver.Revision{ID: revision, Edition: n.Edition, Objects: make([]*driver.Object, len(n.Objects))}
	parts := make([]string, len(n.Objects))
	for i := range n.Objects {
		rev.Objects[i] = b.object(&n.Objects[i])
		parts[i] = rev.Objects[i].Manifest
	}
	for i := range n.Stages {
		s := &n.Stages[i]
		objects := slices.DeleteFunc(slices.Clone(rev.Objects), func(o *driver.Object) bool { return !slices.Contains(s.Use, o.Record.Key) })
		parts = append(parts, strings.Join(s.Use, ","))
		for j := range s.Objects {
			objects = append(objects, b.object(&s.Objects[j]))
			parts = append(parts, objects[len(objects)-1].Manifest)
		}
		rev.Stages = append(rev.Stages, driver.Stage{Stage: s, Bound: objects})
	}
	if rev.ID == "" {
		rev.ID = digest.Of(driver.DigestDigits, parts...)
	}
	if len(n.Fixed) > 0 {
		rev.Fixed = make(map[string]string, len(n.Fixed))
		for name, f := range n.Fixed {
			rev.Fixed[name] = ref.FillJSON(f.Value, b.resolve)
		}
	}
	return rev
}

func (b *binder) object(from *graph.Object) *driver.Object {
	o := &driver.Object{
		Ref: from.Ref, Rule: from.Health, Autoscaled: from.Autoscaled,
		Record: driver.Record{Key: from.Key, Role: from.Role, Naming: from.Naming},
	}
	if b.largest, b.dataBytes = (outputSize{}), 0; from.Naming == graph.ByContent {
		o.Data, b.names[from.Key] = b.content(from)
	}
	if from.Naming != "" {
		o.Ref.Name = b.names[from.Key]
	}
	o.Key, o.Manifest = driver.KeyOf(o.Ref), ref.FillJSON(from.Manifest, b.resolve)
	if b.view != nil && b.view.existing[o.Key] != nil {
		o.Live = b.view.existing[o.Key].Live
	}
	if b.view != nil && len(from.Generate) > 0 {
		o.Data = b.generate(from)
	}
	if b.checkFilled(from, o); b.amend != nil && b.stop == nil {
		b.amend(o)
	}
	return o
}

// content returns the data of an object that is named by it, and that name.
func (b *binder) content(from *graph.Object) (map[string]any, string) {
	b.inSecret, b.salts = from.Ref.Kind == "Secret", nil
	defer func() { b.inSecret = false }()

	text := make(map[string]string, len(from.Data))
	for _, k := range sortedKeys(from.Data) {
		text[k] = ref.Fill(from.Data[k], b.resolve)
		b.dataBytes += len(text[k])
	}
	var existing []*driver.Object
	if b.node != nil {
		existing = b.node.Existing
	}
	if b.view != nil {
		b.addChecksums(from, text)
		b.addCopy(from, text)
	}
	return nameByContent(from.Ref.Kind, from.Ref.Name, text, b.salts, existing)
}

// nameByContent returns text as an object's data, and the name for that data.
func nameByContent(kind, stem string, text map[string]string, salts []string, existing []*driver.Object) (map[string]any, string) {
	data := apiData(kind, text)
	// Salts change with a restore. Keeping the name that this data has rolls no pod.
	if len(salts) > 0 {
		var same *driver.Object
		for _, o := range existing {
			if o.Ref.Kind == kind && strings.HasPrefix(o.Ref.Name, stem+"-") && maps.Equal(o.Data, data) && (same == nil || o.Record.Compare(&same.Record) > 0) {
				same = o
			}
		}
		if same != nil {
			return data, same.Ref.Name
		}
	}
	parts := slices.Clip(salts)
	for _, k := range sortedKeys(text) {
		parts = append(parts, k, text[k])
	}
	return data, digest.Name(stem, digest.Of(driver.DigestDigits, parts...), maxName)
}

func (b *binder) resolve(r ref.Ref) (ref.Value, bool) {
	id, name := r.Output()
	if id == ref.ObjectRoot {
		return ref.String(b.names[name]), true
	}
	if b.view == nil {
		return nil, false
	}
	if key, name, ok := r.Generated(); ok {
		return b.generatedValue(key, name), true
	}
	if kind, _, _ := r.Key(); kind != "" {
		return b.read(r)
	}
	var v driver.Value
	if from := b.view.byID[id]; from != nil {
		v = from.Current.Values[name]
	}
	if len(v.JSON) > b.largest.size {
		b.largest = outputSize{id, name, len(v.JSON)}
	}
	switch {
	case b.stop != nil:
	case v.JSON == nil:
		b.stop = new(driver.Refusal("OutputMissing", fmt.Sprintf("needs the output %q of %s, which has no such value", name, id)))
	case v.Sensitive && !b.inSecret && slices.Contains(b.view.byID[id].Current.Marked, name):
		b.stop = new(driver.Refusal("SensitiveOutput", fmt.Sprintf(
			"would put the output %q of %s outside a Secret, and its module marks it sensitive; declare it sensitive, and use it in env, files or inputs", name, id)))
	case v.Sensitive && !b.inSecret:
		b.stop = new(driver.Refusal("SensitiveOutput", fmt.Sprintf(
			"would put the sensitive output %q of %s outside a Secret; use it in env or files, or give the entry's ref.type", name, id)))
	case v.Sensitive:
		b.salts = append(b.salts, v.Salt)
	}
	return v.JSON, b.stop == nil
}
