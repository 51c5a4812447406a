package catalog_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
)

const preamble = "package catalog\nimport \"purlin.dev/std\"\nstd.#Catalog\nworkloads: std.workloads\n"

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

func TestBadCatalogs(t *testing.T) {
	const env = "environments: std.environments\n"
	const imported = "types: a: {#defaults: {...}, #params: {size: int & <=8 @var(), for k, v in #defaults {(k): *v | _}}}\n"
	cases := map[string]struct{ body, want string }{
		"Syntax":          {"types: {", "catalog.cue:5:"},
		"MisspeltTop":     {env + "tpyes: {}", `catalog.cue:6:1: tpyes: unknown field; did you mean "types"?`},
		"MisspeltInType":  {env + "types: a: ouputs: {}", "ouputs"},
		"MisspeltDeep":    {env + "types: a: outputs: x: sensitve: true", `types.a.outputs.x.sensitve: unknown field; did you mean "sensitive"?`},
		"MisspeltFloor":   {`environments: e: floor: aproval: "Manual"`, `did you mean "approval"?`},
		"MisspeltScope":   {`environments: e: policy: p: {message: "m", require: workload: {}}`, `did you mean "workloads"?`},
		"ReservedName":    {env + "types: state: {}", "cannot take this name"},
		"NoEnvironment":   {"", "it has no environment"},
		"UnknownFormat":   {env + "types: a: #params: x?: string @format(nmae)", `did you mean "name"?`},
		"MisspeltMark":    {env + "types: a: #params: x?: string @sensitve()", "did you mean @sensitive?"},
		"BadDefault":      {"environments: e: defaults: workloads: replcas: 1", `did you mean "replicas"?`},
		"PolicyOnNothing": {`environments: e: policy: p: {message: "m", require: workloads: imgae?: "a"}`, `did you mean "image"?`},
		"MisspeltReplace": {env + `types: a: {#params: size?: int, replaces: szie: "Refuse"}`, `types.a.replaces.szie: names no parameter or variable; did you mean "size"?`},
		"VarOverParam":    {env + "types: a: {#params: sizeGb?: int @var(size), vars: size: 9}", "types.a.vars.size: would override the parameter sizeGb"},
		"MisspeltDefault": {env + imported + "types: a: #defaults: szie: 2", `types.a.#defaults.szie: names no parameter; did you mean "size"?`},
		"DefaultTooLarge": {env + imported + "types: a: #defaults: size: 9", "types.a.#defaults.size: must be at most 8"},
		"BadChoice":       {env + `environments: default: floor: approval: "manual"`, `catalog: catalog.cue:6:41: environments.default.floor.approval: conflicting values "Auto" and "manual"`},
		"PinnedBucket":    {`environments: e: sources: s: {kind: "Bucket", digest: "sha1:" + 40*"a"}`, "s cannot have a digest"},
		"CommitOfAnImage": {`environments: e: sources: s: digest: "sha1:" + 40*"a"`, "its digest starts with sha256:"},
		"UnknownOffer":    {`environments: e: types: ["a"]`, "catalog: catalog.cue:5:"},
		"Recursive":       {env + "#T: next?: #T\ntypes: a: #params: t?: #T", "types.a"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := catalog.Load(catalog.Files{"catalog.cue": preamble + tc.body})
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(tc.want)))
		})
	}
}

func TestCatalogCannotReachARegistry(t *testing.T) {
	_, err := catalog.Load(catalog.Files{
		"cue.mod/module.cue": `module: "a.example/c", language: version: "v0.16.0", deps: "b.example/d@v0": v: "v0.1.0"`,
		"catalog.cue":        "package catalog\nimport \"b.example/d\"\nd",
	})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("cannot import from a registry")))
}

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

func TestNothingInACatalogIsDropped(t *testing.T) {
	expectBadCatalogs(t, map[string]struct{ body, want string }{
		"SharedVariable":  {typeWith("#params: {a?: int @var(disk), b?: int @var(disk)}"), "a and b both set the variable disk"},
		"SharedAttribute": {typeWith("#params: x?: {a?: int @var(disk), disk?: int} @var()"), "a and disk both set the variable disk"},
		"TwoVariables":    {typeWith("#params: a?: int @var(disk) @var(size)"), "goes to both disk and size"},
		"BoundOnText":     {typeWith(`#params: a?: string & <="4Gi" @var()`), `<="4Gi" would compare text`},
		"BoundOnDigits":   {typeWith(`#params: a?: string & <="4" @var()`), `<="4" would compare text`},
		"InAStatement":    {typeWith(`access: a: [{actions: ["a"], notResources: ["b"]}]`), "notResources: unknown field"},
		"InAKind":         {typeWith(`kinds: [{apiVersion: "v1", kind: "Pod", resorce: "pods"}]`), "resorce"},
		"UnderACondition": {typeWith(`#env: _, if #env.name == "prod" {restrictd: true}`), `did you mean "restricted"?`},
		"InAMapOfAPolicy": {`environments: e: policy: p: {message: "m", require: workloads: sidecars: [string]: imgae?: "a"}`, `did you mean "image"?`},
		"InAListOfOne":    {`environments: e: policy: p: {message: "m", require: workloads: rollout: canary?: [...{precent?: 1}]}`, `did you mean "percent"?`},
	})
	for want, body := range map[string]string{
		"stateles": `workloads: identity: stateles: []`,
		"ouput":    `workloads: service: {input?: _, if input != _|_ {ouput: {}}}`,
	} {
		_, err := catalog.Load(catalog.Files{"catalog.cue": preamble + "environments: std.environments\n" + body})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestAHelpersKeysAreItsOwn(t *testing.T) {
	const helpers = `let own = {kind: "a"}, _own: own, ({in: 1, out: {}}).out`
	_, err := catalog.Load(catalog.Files{"catalog.cue": preamble + typeWith(`#env: _, if #env.name == "prod" {`+helpers+`}`) +
		"\nworkloads: service: {input?: _, if input != _|_ {" + helpers + "}}"})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
}
