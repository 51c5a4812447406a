package expand_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/expand"
)

// withType loads a catalog with the environments dev and prod, and one type, t. The claims of these tests are in prod.
func withType(t *testing.T, body string) *catalog.Catalog {
	return load(t, `
		environments: [Name=string]: {namespaces: ["*-\(Name)"], sources: modules: {}, values: {oidcProviderArn: "arn", stage: Name}}
		environments: {dev: values: most: 2, prod: values: most: 8}
		types: t: {#node: _, #env: _, module: {source: "modules", path: "t"}, outputs: arn: {}, `+body+`}`)
}

const (
	owned  = "infra: {e: {t: {}}}"
	shared = "infra: {e: {ref: {claim: owner, key: k, type: t}}}"
	// source is an entry that parameters can be wired from.
	source = "s: {ref: {claim: owner, key: k}}"
)

func granted(t *testing.T, c *catalog.Catalog, infra string) string {
	roles, _ := variables(rendered(mustExpand(t, c, app("access: {e: some}")+infra), "identity", "Terraform"))["roles"].(map[string]any)
	role, _ := roles["app"].(map[string]any)
	return string(asJSON(role["statements"]))
}

func TestAccessSeesTheRealEntry(t *testing.T) {
	g := NewWithT(t)
	c := withType(t, `access: some: [
		{actions: ["get"], resources: ["shared/\(#node.namespace)/\(#env.values.stage)/*"]},
		if #env.name != "prod" {actions: ["delete"], resources: ["*"]}]`)
	for _, infra := range []string{owned, shared} {
		g.Expect(granted(t, c, infra)).To(MatchJSON(`[{"actions": ["get"], "resources": ["shared/team-prod/prod/*"]}]`))
	}

	c = withType(t, `#params: prefix!: string @var(), access: some: [{actions: ["get"], resources: ["\(#params.prefix)/\(#node.key)"]}]
		if #env.name == "dev" {access: all: []}`)
	g.Expect(granted(t, c, "infra: {e: {t: {prefix: p}}}")).To(MatchJSON(`[{"actions": ["get"], "resources": ["p/e"]}]`))
	g.Expect(c.Types()[0].Access).To(ConsistOf("all", "some"))
	expectRefusals(t, c, map[string]refusal{
		"LevelOfDev": {app("access: {e: all}") + "infra: {e: {t: {prefix: p}}}", `has no level "all"`},
		"Wired":      {"infra: {e: {t: {}, inputs: {prefix: $(infra.s.a)}}, " + source + "}", "cannot be wired"},
	})
}

func TestSharedAccessIsNeverGuessed(t *testing.T) {
	for name, body := range map[string]string{
		"Parameter": `#params: prefix: *"all" | string, access: some: [{actions: ["get"], resources: [#params.prefix]}]`,
		"Name":      `let name = #node.cloudName, access: some: [{actions: ["get"], resources: [name]}]`,
		"Guard":     `#params: locked?: true, access: some: [{actions: ["get"], resources: ["*"]}, if #params.locked != _|_ {effect: "Deny", actions: ["get"], resources: ["a"]}]`,
		"Condition": `#params: locked: *false | bool, access: some: [{actions: ["get"], resources: ["*"]}], if #params.locked {access: some: [{effect: "Deny"}]}`,
	} {
		expectRefusals(t, withType(t, body), map[string]refusal{name: {app("access: {e: some}") + shared, "which only its owner knows"}})
	}
}

func TestAStatementKeepsItsEffectAndCondition(t *testing.T) {
	c := withType(t, `access: some: [{effect: "Deny", actions: ["get"], resources: ["*"], condition: ArnNotLike: {a: "$(self.arn)", b: ["x", "y"]}}]`)
	NewWithT(t).Expect(granted(t, c, owned)).To(MatchJSON(
		`[{"effect": "Deny", "guarded_actions": ["get"], "resources": ["*"], "condition": {"ArnNotLike": {"a": ["$(infra.e.arn)"], "b": ["x", "y"]}}}]`))
}

func TestOnlyAPlainAllowHasActions(t *testing.T) {
	for fields, key := range map[string]string{`effect: "Allow"`: "actions", `effect: "Deny"`: "guarded_actions", `condition: Bool: a: "true"`: "guarded_actions"} {
		c := withType(t, `access: some: [{actions: ["get"], resources: ["*"], `+fields+`}]`)
		NewWithT(t).Expect(granted(t, c, owned)).To(And(ContainSubstring(`"`+key+`":["get"]`), Not(MatchRegexp("actions.*actions"))))
	}
}

func TestRestrictedSeesTheRealEntry(t *testing.T) {
	for name, tc := range map[string]struct {
		body    string
		offered bool
	}{
		"InProd":         {`if #env.name == "prod" {restricted: true}`, false},
		"OutsideProd":    {`if #env.name != "prod" {restricted: true}`, true},
		"ByValue":        {`restricted: #env.values.most > 4`, false},
		"InTheNamespace": {`restricted: #node.namespace == "team-prod"`, false},
		"Elsewhere":      {`restricted: #node.namespace != "team-prod"`, true},
		"ByParameter":    {`#params: large: *true | bool, if #params.large {restricted: true}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			if c := withType(t, tc.body); tc.offered {
				mustExpand(t, c, owned)
			} else {
				expectRefusals(t, c, map[string]refusal{"Refused": {owned, "environment prod does not offer this type"}})
			}
		})
	}
	NewWithT(t).Expect(withType(t, `if #env.name == "prod" {restricted: true}`).Types()[0].Environments).To(ConsistOf("dev"))
}

func TestParametersAndKindsSeeTheRealEntry(t *testing.T) {
	c := withType(t, `
		#params: {path?: =~"^\(#node.namespace)/" @var(), count?: int & <=#env.values.most @var(), size?: int & >=1 @var()}
		if #env.name != "prod" {#params: size?: <=2}
		if #env.name == "prod" {kinds: [{apiVersion: "v1", kind: "Pod"}]}`)
	mustExpand(t, c, "infra: {e: {t: {path: team-prod/a, count: 8, size: 9}}}")
	expectRefusals(t, c, map[string]refusal{
		"Node":      {"infra: {e: {t: {path: namespace/a}}}", `must satisfy =~"^team-prod/"`},
		"Value":     {"infra: {e: {t: {count: 9}}}", "must satisfy <=8"},
		"Unchanged": {"infra: {e: {t: {size: 0}}}", "must be at least 1"},
	})
	NewWithT(t).Expect(c.Kinds()).To(ContainElement(HaveField("Kind", "Pod")))
}

func TestAWiredParameterCountsAsSet(t *testing.T) {
	g := NewWithT(t)
	c := withType(t, `
		#params: {key?: string @var(), size?: int @var(), net?: {id?: string} @var()}
		if #params.key != _|_ {vars: encrypted: true}
		vars: {if #params.key == _|_ {plain: true}, if #params.size != _|_ {twice: 2 * #params.size}, if #params.net.id != _|_ {inside: true}}
		problems: {if #params.key != _|_ if len(#params.key) < 2 {key: "is short"}}`)
	wired := func(name string) string {
		return "infra: {e: {t: {}, inputs: {" + name + ": $(infra.s.a)}}, " + source + "}"
	}
	g.Expect(variables(rendered(mustExpand(t, c, owned), "infra.e", "Terraform"))).To(And(HaveLen(1), HaveKey("plain")))
	g.Expect(variables(rendered(mustExpand(t, c, wired("key")), "infra.e", "Terraform"))).To(And(HaveLen(2), HaveKey("key"), HaveKey("encrypted")))
	expectRefusals(t, c, map[string]refusal{
		"Computed": {wired("size"), "inputs.size: cannot be wired"},
		"Inside":   {wired("net"), "inputs.net: cannot be wired"},
	})
}

func TestNoKeyUnderAConditionIsDropped(t *testing.T) {
	for name, tc := range map[string]struct{ body, want string }{
		"Statement": {`access: some: [{actions: ["a"], resources: ["b"], if #env.name == "prod" {efect: "Deny"}}]`, "efect"},
		"Output":    {`if #env.name == "prod" {outputs: arn: sensitve: true}`, "sensitve"},
		"Module":    {`if #env.name == "prod" {module: target: ["a"]}`, "target"},
		"Override":  {`#params: size: *1 | int @var(), if #env.name == "prod" {vars: size: 2}`, "would override the parameter size"},
	} {
		expectRefusals(t, withType(t, tc.body), map[string]refusal{name: {owned, tc.want}})
	}
	c := load(t, `environments: std.environments, workloads: service: {input?: _, if input != _|_ {output: objects: deployment0: helth: healthy: "false"}}`)
	NewWithT(t).Expect(expand.Claim(c, newClaim(t, app("")), "")).Error().To(MatchError(ContainSubstring("helth")))
}

func TestAPolicyComparesAmountsByValue(t *testing.T) {
	memory := func(amount string) string { return "resources: {limits: {memory: " + amount + "}}" }
	cpu := func(amount string) string { return "resources: {limits: {cpu: " + amount + "}}" }
	both := func(request, limit string) string {
		return "resources: {requests: {memory: " + request + "}, limits: {memory: " + limit + "}}"
	}
	for name, tc := range map[string]struct{ require, passes, fails, at string }{
		"TwoFields":   {`env: MOST: _, resources: limits: memory: <=env.MOST`, "env: {MOST: 4Gi}, " + memory("512Mi"), "env: {MOST: 4Gi}, " + memory("128Gi"), "resources.limits.memory"},
		"TwoNumbers":  {`port: _, replicas: <=port`, "port: 10, replicas: 9", "port: 9, replicas: 10", "replicas"},
		"TestOfTwo":   {`resources: {requests: memory: _, limits: memory: _}, if resources.limits.memory > resources.requests.memory {replicas: 2}`, both("1024Mi", "1Gi"), both("512Mi", "1Gi"), "replicas"},
		"Mirrored":    {`resources: limits: memory: _, if "4Gi" < resources.limits.memory {replicas: 2}`, memory("512Mi"), memory("128Gi"), "replicas"},
		"Memory":      {`resources?: limits?: memory?: <="4Gi"`, memory("512Mi"), memory("128Gi"), "resources.limits.memory"},
		"Absent":      {`resources?: limits?: memory?: <="4Gi"`, "", memory("5000000000"), "resources.limits.memory"},
		"Required":    {`resources: limits: memory: <="4Gi"`, memory("4096Mi"), cpu("1"), "resources.limits.memory"},
		"Range":       {`resources: limits: memory: >="512Mi" & <="4Gi"`, memory("1Gi"), memory("64Mi"), "resources.limits.memory"},
		"Helper":      {`resources: limits: memory: _range`, memory("1Gi"), memory("32Gi"), "resources.limits.memory"},
		"Reference":   {`resources: limits: memory: <=_most.memory`, memory("512Mi"), memory("128Gi"), "resources.limits.memory"},
		"Computed":    {`resources: limits: memory: <="\(_most.gib)Gi" & =~"i$"`, memory("512Mi"), memory("128Gi"), "resources.limits.memory"},
		"EveryAmount": {`resources: limits: [string]: <"4Gi"`, memory("512Mi"), memory("4Gi"), "resources.limits.memory"},
		"Number":      {`resources: limits: cpu: <=2`, cpu("500m"), cpu("2500m"), "resources.limits.cpu"},
		"Text":        {`resources: limits: cpu: <="2"`, cpu("1"), cpu("'10'"), "resources.limits.cpu"},
		"Duration":    {`rollout: deadline: <="30m"`, "rollout: {deadline: 90s}", "rollout: {deadline: 1h}", "rollout.deadline"},
		"EitherOr":    {`matchN(>0, [{replicas!: >=2}, {resources!: limits!: memory!: <="4Gi"}])`, memory("512Mi"), memory("128Gi"), ""},
		"Length":      {`args: _, if len(args) > 6 {replicas: 2}`, "args: [a, b]", "args: [a, b, c, d, e, f, g]", "replicas"},
		"Struct":      {`resources: limits: _limits`, memory("512Mi") + ", port: 80", memory("128Gi"), "resources.limits.memory"},
		"Import":      {`resources: limits: memory: <=strings.Join(["4", "Gi"], "")`, memory("512Mi"), memory("128Gi"), "resources.limits.memory"},
		"Test":        {`resources: limits: memory: _, if resources.limits.memory > "4Gi" {replicas: 2}`, memory("512Mi"), memory("128Gi"), "replicas"},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := catalog.Load(catalog.Files{"catalog.cue": preamble, "policy.cue": `package catalog
				import "strings"
				_range: >="512Mi" & <="4Gi", _most: {memory: strings.TrimSpace("4Gi"), gib: 4}, _limits: memory: <=_most.memory
				environments: e: {namespaces: ["*"], policy: p: {message: "no", require: workloads: {` + tc.require + "}}}"})
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			mustExpand(t, c, app(tc.passes))
			expectRefusals(t, c, map[string]refusal{"Fails": {app(tc.fails), strings.TrimSuffix("spec.app."+tc.at, ".") + ": no (policy p"}})
		})
	}
}

func TestATypeCannotMangleAReference(t *testing.T) {
	const spec = "infra: {e: {t: {text: $(infra.s.a)}}, " + source + "}"
	withText := func(vars string) *catalog.Catalog {
		return withType(t, `#params: text!: string @refs(), vars: {`+vars+`}`)
	}
	mustExpand(t, withText(`a: "<\(#params.text)>"`), spec)
	mustExpand(t, withText(`unused: true`), spec)
	expectRefusals(t, withText(`a: len(#params.text)`), map[string]refusal{"Computed": {spec, "spec.infra.e.t.text: cannot hold $(infra.s.a)"}})
	expectRefusals(t, withText(`a: #params.text, b: "$(a.b)"`), map[string]refusal{"OwnText": {spec, "write $$(a.b) to keep it as text"}})
}
