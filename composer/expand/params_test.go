package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func typeWith(body string) string {
	return `environments: std.environments, types: t: {module: {source: "modules", path: "t"}, ` + body + "}"
}

func TestAConditionalDefaultIsSent(t *testing.T) {
	c := load(t, typeWith("#params: {ha!: bool, standbys?: int @var(), if ha {standbys: *2 | int}}"))
	terraform := rendered(mustExpand(t, c, "infra: {x: {t: {ha: true}}}"), "infra.x", "Terraform")
	NewWithT(t).Expect(asJSON(variables(terraform))).To(MatchJSON(`{"standbys": 2}`))
}

func TestConstraintsOnParameters(t *testing.T) {
	c := load(t, typeWith(`#params: {zones?: {[=~"^z"]: string} @var(), pair?: [string, int] @var(), either?: int | bool @var()}`))
	mustExpand(t, c, "infra: {x: {t: {zones: {z1: a}, pair: [a, 1], either: true}}}")
	expectRefusals(t, c, map[string]refusal{
		"Key":   {"infra: {x: {t: {zones: {a: b}}}}", `spec.infra.x.t.zones.a: "a" must match ^z`},
		"Tuple": {"infra: {x: {t: {pair: [a, b]}}}", "spec.infra.x.t.pair: must satisfy [string, int]"},
		"Union": {"infra: {x: {t: {either: a}}}", "spec.infra.x.t.either: must satisfy int | bool"},
	})
}
