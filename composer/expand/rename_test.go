package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/expand"
)

const renamedParams = `#params: {
	nodeType!: string & =~"^[a-z]+$" @var(node_type) @renamedFrom(kind, size)
	disks?: [...{gib!: int & <100 @renamedFrom(gb)}] @var() @renamedFrom(drives)
	legacy?: bool @var() @deprecated("it does nothing, so remove it")
}`

func TestAFormerNameGivesTheSameObjects(t *testing.T) {
	c := load(t, typeWith(renamedParams)+", types: bucket: std.types.bucket")
	for name, tc := range map[string]struct {
		old, today string
		warnings   []string
	}{
		"Given":    {"t: {size: big}", "t: {nodeType: big}", []string{"spec.infra.x.t.size: is deprecated: it is now nodeType"}},
		"Oldest":   {"t: {kind: big}", "t: {nodeType: big}", []string{"spec.infra.x.t.kind: is deprecated: it is now nodeType"}},
		"Null":     {"t: {kind: null, nodeType: big}", "t: {nodeType: big}", nil},
		"Constant": {"t: {}, inputs: {size: big}", "t: {nodeType: big}", []string{"spec.infra.x.inputs.size: is deprecated: it is now nodeType"}},
		"Wired": {
			"t: {}, inputs: {size: $(infra.b.name)}", "t: {}, inputs: {nodeType: $(infra.b.name)}",
			[]string{"spec.infra.x.inputs.size: is deprecated: it is now nodeType"},
		},
		"Nested": {
			"t: {nodeType: big, drives: [{gb: 5}]}", "t: {nodeType: big, disks: [{gib: 5}]}",
			[]string{"spec.infra.x.t.drives: is deprecated: it is now disks", "spec.infra.x.t.drives[0].gb: is deprecated: it is now gib"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			written := newClaim(t, "infra: {b: {bucket: {}}, x: {"+tc.old+"}}")
			before := asJSON(written)
			old, err := expand.Claim(c, written, "")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(asJSON(written)).To(MatchJSON(before))

			today := mustExpand(t, c, "infra: {b: {bucket: {}}, x: {"+tc.today+"}}")
			g.Expect(old.Nodes).To(Equal(today.Nodes))
			g.Expect(today.Warnings).To(BeEmpty())
			var warnings []string
			for _, w := range old.Warnings {
				warnings = append(warnings, w.String())
			}
			g.Expect(warnings).To(Equal(tc.warnings))
		})
	}
}

func TestAProblemNamesTheFieldAsItWasWritten(t *testing.T) {
	c := load(t, typeWith(renamedParams)+`
environments: default: policy: small: {message: "not huge", require: types: t: nodeType: !="huge"}`)
	expectRefusals(t, c, map[string]refusal{
		"Value":   {"infra: {x: {t: {size: B1}}}", `spec.infra.x.t.size: "B1" must match`},
		"Nested":  {"infra: {x: {t: {size: big, drives: [{gb: 500}]}}}", "spec.infra.x.t.drives[0].gb: must be below 100"},
		"Policy":  {"infra: {x: {t: {size: huge}}}", "spec.infra.x.t.size: not huge"},
		"Both":    {"infra: {x: {t: {size: big, nodeType: big}}}", "spec.infra.x.t.size: is a former name of nodeType, and cannot be set together with nodeType"},
		"TwoOld":  {"infra: {x: {t: {size: big, kind: big}}}", "spec.infra.x.t.size: is a former name of nodeType, and cannot be set together with kind"},
		"Neither": {"infra: {x: {t: {}}}", "spec.infra.x.t.nodeType: is required"},
	})
}

func TestWhatIsDeprecatedWarnsOnlyWhereItIsSet(t *testing.T) {
	g := NewWithT(t)
	c := load(t, typeWith(renamedParams)+`, types: bucket: std.types.bucket @deprecated("use t")`)
	g.Expect(mustExpand(t, c, "infra: {x: {t: {nodeType: big}}}").Warnings).To(BeEmpty())
	g.Expect(mustExpand(t, c, "infra: {b: {bucket: {}}, x: {t: {nodeType: big, legacy: false}}}").Warnings).To(MatchError(
		"spec.infra.b.bucket: is deprecated: use t\nspec.infra.x.t.legacy: is deprecated: it does nothing, so remove it"))
}

func TestTheDefinitionTakesEachName(t *testing.T) {
	g := NewWithT(t)
	params := expand.Schema(load(t, typeWith("#params: {a!: int @renamedFrom(b), c?: int @oneOf() @renamedFrom(d), e?: int @oneOf()}"))).Fields["infra"].Elem.Fields["t"]
	g.Expect(params.FieldNames()).To(ConsistOf("a", "b", "c", "d", "e"))
	g.Expect(params.Fields).To(HaveEach(HaveField("Required", false)))
	g.Expect(params.Choice).To(ConsistOf("c", "d", "e"))
}

func TestABadRenameIsTheCatalogsFault(t *testing.T) {
	for name, tc := range map[string]struct{ text, want string }{
		"Taken":    {typeWith("#params: {a?: int @renamedFrom(b), b?: int}"), "a was renamed from b, which another field is or was called"},
		"Twice":    {typeWith("#params: {a?: int @renamedFrom(c), b?: int @renamedFrom(c)}"), "b was renamed from c"},
		"NoName":   {typeWith("#params: {a?: int @renamedFrom()}"), "@renamedFrom takes the field's former names"},
		"NoAdvice": {typeWith("#params: {a?: int @deprecated()}"), "@deprecated takes one piece of advice"},
		"Type":     {typeWith("#params: {}") + " @renamedFrom(u)", "a type cannot be renamed"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(catalog.Load(catalog.Files{"catalog.cue": preamble + tc.text})).Error().To(MatchError(ContainSubstring(tc.want)))
		})
	}
}
