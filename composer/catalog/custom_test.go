package catalog_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
)

const platform = `
types: bucket: std.types.bucket
types: redis: {
	#params: {
		// Memory, in GiB.
		memory: *1 | int & >=1 & <=64
		reserved: *0 | int & <memory
		subnetIds!: [...string] @var(subnet_ids)
		rules?: [...{fromPort!: int @var(from_port), tags?: {[string]: string}}] @var()
		token?: string @var() @sensitive()
	}
	outputs: {host: {}, token: sensitive: true}
	module: {source: "acme-modules", path: "redis"}
	vars: memory_mb: #params.memory * 1024
}
environments: [string]: {sources: "acme-modules": {}, values: subnets: ["s1"]}
environments: dev: namespaces: ["*-dev"]
environments: both: namespaces: ["a-*"]
environments: manual: {}
environments: prod: {
	namespaces: ["*-prod"]
	floor: {approval: "Manual", deletionPolicy: "Retain"}
	backend: "s3"
	backends: s3: hcl: "backend \"s3\" { key = \"{state}\" }"
	defaults: types: redis: memory: 4
	defaults: workloads: {replicas: 3, disruptionBudget: minAvailable: 1}
	policy: versioned: {
		message: "prod buckets must keep versions"
		require: types: bucket: versioning: true
	}
	policy: limited: {message: "set a memory limit", require: workloads: resources: limits: memory: _}
	policy: ours: {message: "use our registry", require: workloads: image: =~"^acme/"}
}
`

const limits = "resources: {limits: {memory: 1Gi}}"

func TestCustomType(t *testing.T) {
	g := NewWithT(t)
	expanded := expand(t, load(t, platform), "infra: {r: {redis: {rules: [{fromPort: 1, tags: {fromPort: a}}]}, inputs: {subnetIds: $(env.subnets)}}}")
	terraform := rendered(expanded, "infra.r", "Terraform")
	g.Expect(asJSON(variables(terraform))).To(MatchJSON(`{"memory_mb": 4096, "subnet_ids": ["s1"], "rules": [{"from_port": 1, "tags": {"fromPort": "a"}}]}`))
	g.Expect(terraform.Text("spec", "backendConfig", "customConfiguration")).To(MatchRegexp(`key = "team-prod/shop-r-\w+-redis"`))
	g.Expect(terraform.Map("spec")).NotTo(HaveKey("approvePlan"), "the environment demands approval")
}

func TestDefaultsGoUnderTheClaim(t *testing.T) {
	g := NewWithT(t)
	expanded := expand(t, load(t, platform), "app: {image: acme/a, disruptionBudget: {maxUnavailable: 1}, "+limits+"}, workers: {w: {replicas: 0, "+limits+"}}")
	g.Expect(rendered(expanded, "app", "Deployment").Int("spec", "replicas")).To(BeEquivalentTo(3))
	g.Expect(rendered(expanded, "app", "PodDisruptionBudget").Map("spec")).To(And(HaveKey("maxUnavailable"), Not(HaveKey("minAvailable"))))
	g.Expect(rendered(expanded, "workers.w", "Deployment").Get("spec", "replicas")).To(BeZero())
}

func TestEnvironmentRules(t *testing.T) {
	expectRefusals(t, load(t, platform), map[string]refusal{
		"PolicyOnADefault": {bucket, "spec.infra.b.bucket.versioning: prod buckets must keep versions (policy versioned of environment prod)"},
		"PolicyByWiring":   {"infra: {a: {bucket: {versioning: true}}, b: {bucket: {}, inputs: {versioning: $(infra.a.name)}}}", "the policy versioned of environment prod must see its value"},
		"PolicyOnAbsence":  {"app: {image: acme/a}", "spec.app.resources.limits.memory: set a memory limit"},
		"PolicyPattern":    {"app: {image: other, " + limits + "}", "spec.app.image: use our registry"},
		"ApprovalFloor":    {"infra: {b: {bucket: {versioning: true}, approval: Auto}}", "must be Manual in environment prod"},
		"RetentionFloor":   {"infra: {b: {bucket: {versioning: true}, deletionPolicy: Delete}}", "must be Retain in environment prod"},
		"OffloadingFloor":  {"offloading: {deletionPolicy: Delete}", "must be Retain in environment prod"},
		"BetweenParams":    {"infra: {r: {redis: {subnetIds: [a], reserved: 9}}}", "spec.infra.r.redis.reserved: must satisfy <4"},
		"SensitiveParam":   {"infra: {r: {redis: {subnetIds: [a], token: t}}}", "cannot stand in a claim"},
		"SensitiveInput":   {"infra: {r: {redis: {subnetIds: [a]}, inputs: {token: t}}}", "cannot stand in a claim"},
	})
}

func TestEnvironmentOfANamespace(t *testing.T) {
	c := load(t, platform)
	cases := map[string]struct{ namespace, named, want, refused string }{
		"ByPattern":      {namespace: "x-dev", want: "dev"},
		"ByName":         {namespace: "other", named: "manual", want: "manual"},
		"None":           {namespace: "other", refused: "matches no environment"},
		"Two":            {namespace: "a-dev", refused: "matches more than one environment (both, dev)"},
		"NoLaxerByName":  {namespace: "x-prod", named: "dev", refused: "belongs to environment prod, so it cannot use dev"},
		"NoSuchNameHere": {namespace: "other", named: "prd", refused: `did you mean "prod"?`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cl := newClaim(t, "")
			cl.Namespace = tc.namespace
			expanded, err := c.Expand(cl, tc.named)
			if tc.refused != "" {
				g.Expect(err).To(MatchError(ContainSubstring(tc.refused)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(expanded.Environment).To(Equal(tc.want))
		})
	}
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

func TestTemplatesThatBreakTheRules(t *testing.T) {
	template := func(manifest string) *catalog.Catalog {
		c, err := catalog.Load(catalog.Files{"catalog.cue": `package catalog
			import ("purlin.dev/std", "encoding/base64")
			std.#Catalog
			types: std.types, environments: std.environments, _unused: base64.Encode(null, "")
			workloads: service: {
				#spec: std.#Service
				kinds: [{apiVersion: "v1", kind: "ConfigMap"}]
				input?: _
				if input != _|_ {
					let value = input.spec.env[0].bound
					output: objects: o: manifest: {apiVersion: "v1", metadata: name: "o", ` + manifest + `}
				}
			}`})
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return c
	}
	cases := map[string]struct{ manifest, output, want string }{
		"Mangles":     {`kind: "ConfigMap", data: a: base64.Encode(null, value)`, "host", "does not pass $(infra.db.host) through unchanged"},
		"Leaks":       {`kind: "ConfigMap", data: a: value`, "password", "puts the sensitive $(infra.db.password) outside a Secret"},
		"PlainSecret": {`kind: "Secret", stringData: a: value`, "password", `needs named: "Content"`},
		"OtherKind":   {`kind: "Pod", a: value`, "host", "its kinds do not list"},
		"Namespace":   {`kind: "ConfigMap", data: a: value, metadata: namespace: "other"`, "host", "sets metadata.namespace"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := template(tc.manifest).Expand(newClaim(t, app("env: {A: $(infra.db."+tc.output+")}")+database), "")
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(tc.want)))
		})
	}
}
