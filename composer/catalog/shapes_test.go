package catalog_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
)

func typeWith(body string) string {
	return `environments: std.environments, types: t: {module: {source: "modules", path: "t"}, ` + body + "}"
}

// expectBadCatalogs checks that each body is refused with a place in the author's file.
func expectBadCatalogs(t *testing.T, cases map[string]struct{ body, want string }) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := catalog.Load(catalog.Files{"catalog.cue": preamble + tc.body})
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("catalog.cue:5:"), ContainSubstring(tc.want))))
		})
	}
}

func TestParametersThatCannotBeSent(t *testing.T) {
	const union, conditional = "is a choice between structs", "declares standbys only under a condition"
	const rule = "ha: *false | bool, if ha {standbys: *2 | int @var()}"
	expectBadCatalogs(t, map[string]struct{ body, want string }{
		"Union":          {typeWith("#params: x?: {a!: string} | {b!: string} @var()"), union},
		"UnionOfAll":     {typeWith("#params: {a!: string} | {b!: string}"), union},
		"UnionInAList":   {typeWith("#params: x?: [...({a!: string} | {b!: string})] @var()"), union},
		"TextOrStruct":   {typeWith("#params: x?: string | {aB!: string @var(a_b)} @var()"), "holds a struct in a union or a tuple"},
		"UnionOfLists":   {typeWith("#params: x?: [...{aB!: int @var(a_b)}] | [...string] @var()"), "holds a struct in a union or a tuple"},
		"Tuple":          {typeWith("#params: x?: [string, {aB!: string @var(a_b)}] @var()"), "holds a struct in a union or a tuple"},
		"Conditional":    {typeWith("#params: {" + rule + "}"), conditional},
		"OnARequired":    {typeWith("#params: {ha!: bool, if ha {standbys: *2 | int @var()}}"), conditional},
		"Nested":         {typeWith("#params: x?: {" + rule + "}"), conditional},
		"InADefinition":  {"#D: {" + rule + "}, " + typeWith("#params: x?: [...#D]"), conditional},
		"Deeper":         {typeWith("#params: {ha: *false | bool, x: a?: int, if ha {x: standbys: 2}}"), conditional},
		"ByEnvironment":  {typeWith(`#env: _, #params: a?: int, if #env.name == "prod" {#params: standbys: *2 | int @var()}`), conditional},
		"TwoKeyPatterns": {typeWith(`#params: x?: {[=~"^a"]: string, [=~"^b"]: int}`), "give it one pattern"},
		"KeysByNegation": {typeWith(`#params: x?: {[!~"^a"]: string}`), "give it one pattern"},
	})
}

func TestAConditionalDefaultIsSent(t *testing.T) {
	c := load(t, typeWith("#params: {ha!: bool, standbys?: int @var(), if ha {standbys: *2 | int}}"))
	terraform := rendered(expand(t, c, "infra: {x: {t: {ha: true}}}"), "infra.x", "Terraform")
	NewWithT(t).Expect(asJSON(variables(terraform))).To(MatchJSON(`{"standbys": 2}`))
}

func TestConstraintsOnParameters(t *testing.T) {
	c := load(t, typeWith(`#params: {zones?: {[=~"^z"]: string} @var(), pair?: [string, int] @var(), either?: int | bool @var()}`))
	expand(t, c, "infra: {x: {t: {zones: {z1: a}, pair: [a, 1], either: true}}}")
	expectRefusals(t, c, map[string]refusal{
		"Key":   {"infra: {x: {t: {zones: {a: b}}}}", `spec.infra.x.t.zones.a: "a" must match ^z`},
		"Tuple": {"infra: {x: {t: {pair: [a, b]}}}", "spec.infra.x.t.pair: must satisfy [string, int]"},
		"Union": {"infra: {x: {t: {either: a}}}", "spec.infra.x.t.either: must satisfy int | bool"},
	})
}
