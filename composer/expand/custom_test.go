package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/expand"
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
	expanded := mustExpand(t, load(t, platform), "infra: {r: {redis: {rules: [{fromPort: 1, tags: {fromPort: a}}]}, inputs: {subnetIds: $(env.subnets)}}}")
	terraform := rendered(expanded, "infra.r", "Terraform")
	g.Expect(asJSON(variables(terraform))).To(MatchJSON(`{"memory_mb": 4096, "subnet_ids": ["s1"], "rules": [{"from_port": 1, "tags": {"fromPort": "a"}}]}`))
	g.Expect(terraform.Text("spec", "backendConfig", "customConfiguration")).To(MatchRegexp(`key = "team-prod/shop-r-\w+-redis"`))
	g.Expect(terraform.Map("spec")).NotTo(HaveKey("approvePlan"), "the environment demands approval")
}

func TestDefaultsGoUnderTheClaim(t *testing.T) {
	g := NewWithT(t)
	expanded := mustExpand(t, load(t, platform), "app: {image: acme/a, disruptionBudget: {maxUnavailable: 1}, "+limits+"}, workers: {w: {replicas: 0, "+limits+"}}")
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
			expanded, err := expand.Claim(c, cl, tc.named)
			if tc.refused != "" {
				g.Expect(err).To(MatchError(ContainSubstring(tc.refused)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(expanded.Environment).To(Equal(tc.want))
		})
	}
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
			_, err := expand.Claim(template(tc.manifest), newClaim(t, app("env: {A: $(infra.db."+tc.output+")}")+database), "")
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(tc.want)))
		})
	}
}

func TestATemplateKeepsWhatItAddsToThePods(t *testing.T) {
	for _, input := range []string{"_", "std.#PodInput"} {
		g := NewWithT(t)
		c := load(t, `environments: std.environments, workloads: service: {
			input?: `+input+`
			if input != _|_ {
				output: objects: deployment0: manifest: {
					metadata: annotations: environment: input.environment.name
					spec: template: spec: containers: [{args: ["$$own"], lifecycle: preStop: exec: command: ["quit"]}]
				}
			}}`)
		deployment := rendered(mustExpand(t, c, app("port: 80, command: [$$claims]")), "app", "Deployment")
		g.Expect(deployment.Annotation("environment")).To(Equal("default"))
		g.Expect(container(deployment)).To(And(HaveKeyWithValue("args", ConsistOf("$$own")), HaveKeyWithValue("command", ConsistOf("$$$$claims"))))
		g.Expect(container(deployment).Map("lifecycle", "preStop")).To(And(HaveLen(1), HaveKey("exec")))
	}
}
