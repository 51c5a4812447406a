package reference_test

import (
	"path/filepath"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/encoding/jsonschema"
	"cuelang.org/go/encoding/yaml"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/authoring/reference"
)

// CUE's reader of JSON Schema is the independent judge.
func TestEditorSchema(t *testing.T) {
	g, ctx := NewWithT(t), cuecontext.New()
	c, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	files, err := reference.Generate(c)
	g.Expect(err).NotTo(HaveOccurred())
	extracted, err := jsonschema.Extract(ctx.CompileBytes(files[reference.SchemaFile]), &jsonschema.Config{StrictKeywords: true})
	g.Expect(err).NotTo(HaveOccurred())
	editor := ctx.BuildFile(extracted)

	check := func(name string, text any) error {
		file, err := yaml.Extract(name, text)
		g.Expect(err).NotTo(HaveOccurred())
		return editor.Unify(ctx.BuildFile(file)).Validate(cue.Concrete(true))
	}
	for _, example := range []string{"hello", "shop", "burst"} {
		g.Expect(check(filepath.Join("../../../examples", example, "claim.yaml"), nil)).To(Succeed(), example)
	}
	for spec, valid := range map[string]bool{
		"app: {image: web, port: 80}":                        true,
		"infra: {db: {postgres: {size: large}}}":             true,
		"app: {image: web, prot: 80}":                        false,
		"app: {image: web, port: 0}":                         false,
		"app: {image: web, port: 80, ports: {a: {port: 1}}}": false,
		"app: {image: web, routes: {web: {}}}":               false,
		"infra: {db: {postgres: {size: huge}}}":              false,
		"infra: {db: {}}":                                    false,
		"infra: {db: {bucket: {}, queue: {}}}":               false,
	} {
		err := check("claim.yaml", "{apiVersion: platform.purlin.dev/v1alpha1, kind: AppWithInfra, metadata: {name: a}, spec: {"+spec+"}}")
		g.Expect(err == nil).To(Equal(valid), "%s: %v", spec, err)
	}
}
