package catalog_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/schema"
)

// The comments on the library's base definitions speak to a catalog's author. A description is read by app teams.
func TestOnlyTheAuthorsCommentsDescribeAType(t *testing.T) {
	const everyShape = `#params: {a?: int, b?: [...string], c?: {[string]: {d?: bool}}}, outputs: {o: {}, p: std.#Output, q: std.#Output & {sensitive: true}}`
	for name, tc := range map[string]struct {
		body string
		want []string
	}{
		"NoComment":       {typeWith(everyShape), nil},
		"NoParameters":    {typeWith("outputs: o: {}"), nil},
		"Unified":         {typeWith(everyShape) + "\ntypes: t: std.#Type", nil},
		"Embedded":        {typeWith("std.#Type, " + everyShape), nil},
		"TheBaseAlone":    {"environments: std.environments, types: t: std.#Type", nil},
		"ByEnvironment":   {typeWith("#env: _, #params: a: *#env.name | string"), nil},
		"OnTheType":       {typeWith(everyShape) + "\n// A cache.\ntypes: t: {}", []string{"A cache."}},
		"OnTheParameters": {typeWith("\n// A cache.\n#params: {a?: int}"), []string{"A cache."}},
		"OnAParameter":    {typeWith("#params: {\n// A size.\na?: int}"), []string{"A size."}},
		"OnAnOutput":      {typeWith("outputs: {\n// A host.\no: {}}"), []string{"A host."}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c, err := catalog.Load(catalog.Files{"catalog.cue": preamble + tc.body})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(c.Types()).To(HaveLen(1))
			g.Expect(descriptionsOf(c.Types()[0])).To(Equal(tc.want))
		})
	}
}

func descriptionsOf(t catalog.Type) (found []string) {
	add := func(text string) {
		if text != "" {
			found = append(found, text)
		}
	}
	var walk func(*schema.Schema)
	walk = func(s *schema.Schema) {
		if s == nil {
			return
		}
		add(s.Description)
		walk(s.Elem)
		for _, f := range s.Fields {
			walk(f)
		}
	}
	add(t.Description)
	walk(t.Params)
	for _, o := range t.Outputs {
		add(o.Description)
	}
	return found
}

// CUE loses the comment on `types: name: …` in an imported package, so the library spells out the braces.
func TestATypeFromTheLibraryKeepsItsDescription(t *testing.T) {
	g := NewWithT(t)
	describe := func(types string) map[string]string {
		c, err := catalog.Load(catalog.Files{"c.cue": "package c\nimport \"purlin.dev/std\"\nstd.#Catalog\nworkloads: std.workloads\nenvironments: e: namespaces: [\"*\"]\n" + types})
		g.Expect(err).NotTo(HaveOccurred())
		descriptions := map[string]string{}
		for _, t := range c.Types() {
			descriptions[t.Name] = t.Description
		}
		return descriptions
	}
	g.Expect(describe("types: std.types")).NotTo(ContainElement(""))
	g.Expect(describe("types: bucket: std.types.bucket")).To(HaveKeyWithValue("bucket", HavePrefix("A private bucket")))
	g.Expect(describe("// Ours.\ntypes: bucket: std.types.bucket")).To(HaveKeyWithValue("bucket", "Ours."))
}
