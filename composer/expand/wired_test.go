package expand_test

import "testing"

func TestATypeCannotComputeFromAWiredParameter(t *testing.T) {
	const object = `kinds: [{apiVersion: "v1", kind: "Service"}], objects: s: {role: "Main", manifest: {apiVersion: "v1", kind: "Service", metadata: name: "s", spec: p: #params.p}}`
	for name, body := range map[string]string{
		"Variable":     `#params: p: *"s" | "l" @var(), vars: big: #params.p == "l"`,
		"NoDefault":    `#params: p!: string @var(), vars: big: #params.p == "l"`,
		"Text":         `#params: p: *"s" | string @var(), vars: name: "a-\(#params.p)"`,
		"List":         `#params: p: [...string] @var(), vars: count: len(#params.p)`,
		"Loop":         `#params: p: {[string]: string} @var(), vars: {for k, v in #params.p {(k): v}}`,
		"Field":        `#params: p: {a: *1 | int} @var(), vars: a: #params.p.a`,
		"Problem":      `#params: p: *1 | int @var(), problems: {if #params.p > 4 {p: "too large"}}`,
		"Condition":    `#params: p: *false | bool @var(), if #params.p {vars: standbys: 2}`,
		"Object":       `#params: p: *1 | int @var(), ` + object,
		"OtherDefault": `#params: {p: *1 | int @var(), q: p + 1 @var()}`,
		"OtherBound":   `#params: {p: *1 | int @var(), q: int & <p & (*0 | _) @var()}`,
		"ParamsBranch": `#params: {p: *false | bool @var(), q: *1 | int @var(), if p {q: >1}}`,
	} {
		t.Run(name, func(t *testing.T) {
			c := load(t, `types: module: std.types.module, environments: std.environments, types: t: {module: {source: "modules", path: "t"}, `+body+"}")
			expectRefusals(t, c, map[string]refusal{"Wired": {wire("t: {}, inputs: {p: $(infra.m.o)}"), "spec.infra.x.inputs.p: cannot be wired, because the type computes from its value"}})
		})
	}
}
