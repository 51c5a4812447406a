package catalog

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	. "github.com/onsi/gomega"
)

func TestGoAndTheLibraryAgreeOnEachInput(t *testing.T) {
	std, err := build(library())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for path, input := range map[string]any{
		"workloads.service.input?":    PodInput{},
		"workloads.job.input?":        PodInput{},
		"workloads.manifests.input?":  SpecInput{},
		"workloads.offloading.input?": SpecInput{},
		"infra.input?":                ModuleInput{},
		"#EnvVar":                     EnvVar{},
		"#File":                       File{},
	} {
		t.Run(path, func(t *testing.T) {
			v := std.LookupPath(cue.ParsePath(strings.TrimSuffix(path, ".input?")))
			if strings.HasSuffix(path, "?") {
				v = v.LookupPath(cue.MakePath(cue.Str("input").Optional()))
			}
			expectAgreement(NewWithT(t), reflect.TypeOf(input), v, path)
		})
	}
}

var cueKinds = map[reflect.Kind]cue.Kind{
	reflect.String: cue.StringKind, reflect.Bool: cue.BoolKind, reflect.Slice: cue.ListKind,
	reflect.Map: cue.StructKind, reflect.Struct: cue.StructKind, reflect.Interface: cue.TopKind,
}

func expectAgreement(g *WithT, t reflect.Type, v cue.Value, at string) {
	if t == reflect.TypeFor[json.RawMessage]() {
		t = reflect.TypeFor[map[string]any]()
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	g.Expect(v.IncompleteKind()).To(Equal(cueKinds[t.Kind()]), at)
	switch {
	case t.Kind() == reflect.Slice:
		expectAgreement(g, t.Elem(), v.LookupPath(cue.MakePath(cue.AnyIndex)), at+"[]")
	case t.Kind() == reflect.Map && t.Elem().Kind() != reflect.Interface:
		expectAgreement(g, t.Elem(), v.LookupPath(cue.MakePath(cue.AnyString)), at+"[]")
	case t.Kind() == reflect.Struct:
		g.Expect(v.Allows(cue.Str("later"))).To(BeTrue(), "%s must take the fields that a later composer adds", at)
		declared := map[string]cue.Value{}
		it, err := v.Fields(cue.Optional(true))
		g.Expect(err).NotTo(HaveOccurred())
		for it.Next() {
			declared[it.Selector().String()] = it.Value()
		}
		for _, f := range reflect.VisibleFields(t) {
			if f.Anonymous || !f.IsExported() {
				continue
			}
			label := strings.Replace(f.Tag.Get("json")+"!", ",omitempty!", "?", 1)
			g.Expect(sortedKeys(declared)).To(ContainElement(label), at)
			g.Expect(declared[label].Doc()).NotTo(BeEmpty(), "%s.%s needs a comment", at, label)
			expectAgreement(g, f.Type, declared[label], at+"."+label)
			delete(declared, label)
		}
		g.Expect(sortedKeys(declared)).To(BeEmpty(), "%s has fields that Go never sends", at)
	}
}
