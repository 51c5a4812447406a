package catalog_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
)

func TestOnlyTheLibrarysOwnTextIsStock(t *testing.T) {
	const (
		head  = "package catalog\nimport \"purlin.dev/std\"\nstd.#Catalog\nenvironments: std.environments\n"
		whole = "workloads: std.workloads\ntypes: std.types\n"
		note  = `{input?: _, if input != _|_ {output: objects: [string]: manifest: metadata: annotations: a: "b"}}`
		tag   = `{#node: _, vars: tags: team: #node.namespace}`
	)
	watched := []string{"service", "infra", "bucket"}
	for name, c := range map[string]struct {
		text string
		more catalog.Files
		not  []string
	}{
		"all of it":                  {text: whole},
		"a part of it":               {text: "workloads: service: std.workloads.service\ntypes: bucket: std.types.bucket"},
		"a patch on a template":      {text: whole + "workloads: service: " + note, not: []string{"service"}},
		"a patch on infra":           {text: whole + "infra: " + note, not: []string{"infra"}},
		"a patch on a type":          {text: whole + "types: bucket: " + tag, not: []string{"bucket"}},
		"a deep patch":               {text: whole + `types: bucket: vars: tags: a: "b"`, not: []string{"bucket"}},
		"a pattern":                  {text: whole + "types: [string]: " + tag, not: []string{"bucket"}},
		"a patch by reference":       {text: whole + "types: bucket: _tag\n_tag: " + tag, not: []string{"bucket"}},
		"a patch by a let":           {text: whole + "types: bucket: Tag\nlet Tag = " + tag, not: []string{"bucket"}},
		"a patch under a condition":  {text: whole + "if true {types: bucket: " + tag + "}", not: []string{"bucket"}},
		"a patch in a loop":          {text: whole + "for k in [\"bucket\"] {types: (k): " + tag + "}", not: []string{"bucket"}},
		"a patch on the parent":      {text: "workloads: std.workloads & {service: " + note + "}\ntypes: std.types & {bucket: " + tag + "}", not: []string{"service", "bucket"}},
		"a patch on the way":         {text: "workloads: std.workloads\ntypes: bucket: _mine\n_mine: std.types.bucket & " + tag, not: []string{"bucket"}},
		"a patch on a parent's copy": {text: "workloads: std.workloads\ntypes: bucket: (std.types & {bucket: " + tag + "}).bucket", not: []string{"bucket"}},
		"an embedding":               {text: "workloads: std.workloads\ntypes: bucket: {std.types.bucket, vars: a: 1}", not: []string{"bucket"}},
		"an embedding beside a condition": {
			text: "workloads: std.workloads\ntypes: bucket: {std.types.bucket, #node: _, if #node.key == \"a\" {vars: a: 1}}", not: []string{"bucket"},
		},
		"a condition alone": {
			text: whole + "infra: {input?: _, if input != _|_ if input.node.key == \"a\" {output: problems: a: \"b\"}}", not: []string{"infra"},
		},
		"another library":       {text: whole, more: catalog.Files{"cue.mod/pkg/purlin.dev/std/more.cue": "package std\n"}, not: watched},
		"an addition to it":     {text: whole, more: catalog.Files{"cue.mod/usr/purlin.dev/std/more.cue": "package std\n_atHome: a: 1"}, not: watched},
		"another package by it": {text: whole, more: catalog.Files{"cue.mod/pkg/example.com/p/p.cue": "package p\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			files := catalog.Files{"catalog.cue": head + c.text}.WithLibrary()
			for name, text := range c.more {
				files[name] = text
			}
			loaded, err := catalog.Load(files)
			g.Expect(err).NotTo(HaveOccurred())
			for _, part := range watched {
				g.Expect(slices.Contains(loaded.Stock(), part)).To(Equal(!slices.Contains(c.not, part)), part)
			}
		})
	}
}

func TestTheBuiltinCatalogIsStock(t *testing.T) {
	g := NewWithT(t)
	c, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.Stock()).To(ContainElements("service", "job", "infra"))
	for _, typ := range c.Types() {
		g.Expect(c.Stock()).To(ContainElement(typ.Name))
	}
}
