package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

const sized = `
types: module: std.types.module
types: t: {
	#params: {
		size: *"s" | "m" | "l" | "xl" @var()
		tier?: string @var()
		zone?: string @var()
		login?: string @var() @format(secretName)
	}
	problems: {if #params.size == "xl" {size: "too large"}}
	vars: big: #params.size == "l"
	module: {source: "modules", path: "t"}
}
environments: e: {
	namespaces: ["*"]
	sources: modules: open: true
	values: best: "gold"
	runner: secrets: ["cloud"]
	policy: cheap: {message: "no gold", require: types: t: tier?: "tin"}
	policy: near: {message: "stay near", require: types: module: variables: region?: "eu"}
}
`

// wire is a spec with the entry infra.x, which may refer to the outputs of infra.m.
func wire(entry string) string {
	return "infra: {m: {module: {source: modules, path: m, outputs: {o: {}, a: {sensitive: true}, b: {sensitive: true}}}}, x: {" + entry + "}}"
}

func TestInputsAreNoWayRoundARule(t *testing.T) {
	const module = "module: {source: modules, path: x}, "
	expectRefusals(t, load(t, sized), map[string]refusal{
		"ConstantAndPolicy":   {wire("t: {}, inputs: {tier: gold}"), "spec.infra.x.inputs.tier: no gold (policy cheap"},
		"ValueAndPolicy":      {wire("t: {}, inputs: {tier: $(env.best)}"), "spec.infra.x.inputs.tier: no gold (policy cheap"},
		"ConstantAndProblems": {wire("t: {}, inputs: {size: xl}"), "spec.infra.x.inputs.size: too large"},
		"ReservedSecret":      {wire("t: {}, inputs: {login: cloud}"), "spec.infra.x.inputs.login: Secret cloud is the platform's own"},
		"WiredAndPolicy":      {wire("t: {}, inputs: {tier: $(infra.m.o)}"), "spec.infra.x.inputs.tier: cannot be wired, because the policy cheap of environment e must see its value"},
		"ConstantVariable":    {wire(module + "inputs: {region: us}"), "spec.infra.x.inputs.region: cannot be wired, because the policy near"},
		"WiredVariable":       {wire(module + "inputs: {region: $(infra.m.o)}"), "give it under module.variables"},
	})
	mustExpand(t, load(t, sized), wire(module+"inputs: {other: $(infra.m.o)}"))
}

func TestATypeSeesAConstantInput(t *testing.T) {
	expanded := mustExpand(t, load(t, sized), wire("t: {}, inputs: {size: l, tier: tin, zone: $(infra.m.o)}"))
	NewWithT(t).Expect(asJSON(variables(rendered(expanded, "infra.x", "Terraform")))).To(MatchJSON(`{"size": "l", "big": true, "tier": "tin", "zone": "$(infra.m.o)"}`))
}
