package expand_test

import "testing"

func TestAHealthRuleMustBeBoolean(t *testing.T) {
	c := load(t, typeWith(`#params: rule: *"" | string, kinds: [{apiVersion: "v1", kind: "Service"}]
		objects: s: {role: "Main", health: healthy: #params.rule, manifest: {apiVersion: "v1", kind: "Service", metadata: name: "s"}}`))
	mustExpand(t, c, "infra: {x: {t: {rule: self.status.ready}}}")
	expectRefusals(t, c, map[string]refusal{"Text": {`infra: {x: {t: {rule: 'self.status.phase + ""'}}}`, "gives a string, and not true or false"}})
}
