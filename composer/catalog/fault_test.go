package catalog_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
)

func TestAFileWithNoPackageClause(t *testing.T) {
	for name, files := range map[string]catalog.Files{
		"Alone":        {"a.cue": "import \"purlin.dev/std\"\nstd.#Catalog"},
		"BesideOthers": {"a.cue": `environments: default: floor: approval: "Manual"`, "b.cue": preamble + "environments: std.environments"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(catalog.Load(files)).Error().To(MatchError(ContainSubstring("a.cue:1:1: has no package clause")))
		})
	}
}

func TestAnEitherOrPolicy(t *testing.T) {
	policy := func(rule string) string {
		return `types: std.types, environments: e: {namespaces: ["*"], policy: p: {message: "no", require: types: postgres: ` + rule + "}}"
	}
	expectBadCatalogs(t, map[string]struct{ body, want string }{"Choice": {policy(`{multiAZ: true} | {size: "small"}`), "matchN(>0, [a, b])"}})

	c := load(t, policy(`matchN(>0, [{multiAZ!: true}, {size!: "small"}])`))
	expand(t, c, "infra: {a: {postgres: {subnetIds: [a]}}, b: {postgres: {subnetIds: [a], size: large, multiAZ: true}}}")
	expectRefusals(t, c, map[string]refusal{"Neither": {"infra: {a: {postgres: {subnetIds: [a], size: large}}}", "no (policy p"}})
}
