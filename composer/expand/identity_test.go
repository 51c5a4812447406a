package expand_test

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/schemas"
)

// loadIdentity loads a catalog with an identity of its own, and a type whose access is a role.
func loadIdentity(identity string) (*catalog.Catalog, error) {
	return catalog.Load(catalog.Files{"catalog.cue": `package catalog
		import ("purlin.dev/std", "encoding/json")
		_use: json.Marshal(1)
		std.#Catalog
		workloads: {service: std.workloads.service, job: std.workloads.job, offloading: std.workloads.offloading}
		environments: [Name=string]: {namespaces: ["*-\(Name)"], sources: modules: {}}
		environments: {dev: {}, prod: {}}
		types: t: {module: {source: "modules", path: "t"}, outputs: id: {}, access: some: [{role: "viewer", resources: ["$(self.id)"]}]}
		workloads: identity: ` + identity})
}

func withIdentity(t *testing.T, body string) *catalog.Catalog {
	c, err := loadIdentity("std.#Identity & {#params: _, #node: _, #env: _, " + body + "}")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c
}

const (
	identityModule = `module: {source: "modules", path: "identity"}, outputs: {ids: {}, tenant: {}, keys: sensitive: true}, `
	bindings       = `kinds: [{apiVersion: "example.com/v1", kind: "Binding"}], objects: [string]: {role: "Main", manifest: {apiVersion: "example.com/v1", kind: "Binding"}}, `
	bindingPerKey  = bindings + `objects: {for id, g in #params.grants {(id): manifest: {metadata: name: "b-\(id)", spec: g}}}, `
)

var withAccess = app("access: {e: some}") + owned

func TestAnIdentitySaysWhatAWorkloadGets(t *testing.T) {
	g := NewWithT(t)
	c := withIdentity(t, identityModule+`accounts: {for key, _ in #params.roles {(key): {
		annotations: {"example.com/client": "$(self.ids.\(key))", "example.com/tenant": "$(self.tenant)"}
		podLabels: "example.com/use": "true"
		env: {KEY: "$(self.keys.\(key))", OWN: "theirs"}
	}}}`)
	expanded := mustExpand(t, c, app("access: {e: some}, env: {OWN: mine}")+owned)
	g.Expect(rendered(expanded, "app", "ServiceAccount").Get("metadata", "annotations")).To(Equal(
		map[string]any{"example.com/client": "$(identity.ids_app)", "example.com/tenant": "$(identity.tenant)"}))
	pod := rendered(expanded, "app", "Deployment").Map("spec", "template")
	g.Expect(pod.Label("example.com/use")).To(Equal("true"))
	g.Expect(pod.Annotation("platform.purlin.dev/role")).To(Equal("$(identity.ids_app),$(identity.tenant)"))
	g.Expect(string(asJSON(pod))).To(And(ContainSubstring(`{"name":"OWN","value":"mine"}`), Not(ContainSubstring("identity.keys"))))
	g.Expect(rendered(expanded, "app", "Secret").Text("stringData", "KEY")).To(Equal("$(identity.keys_app)"))
	g.Expect(expanded.Node("identity").Outputs).To(HaveKeyWithValue("keys_app", And(HaveField("Field", "app"), HaveField("Sensitive", true))))
	g.Expect(granted(t, c, owned)).To(MatchJSON(`[{"actions": [], "role": "viewer", "resources": ["$(infra.e.id)"]}]`))

	expectRefusals(t, c, map[string]refusal{
		"OtherLabel": {app("access: {e: some}, labels: {example.com/use: 'no'}") + owned, `must be "true" in environment prod`},
		"OnAPeer":    {app("access: {e: some}, placement: {strategy: Remote}") + owned, "works only on this cluster's nodes"},
	})
}

func TestAnIdentityIsAModuleObjectsOrNothing(t *testing.T) {
	const fixed = `accounts: {for key, r in #params.roles {(key): annotations: a: "\(#node.namespace)-\(r.service_account)"}}, `
	for name, tc := range map[string]struct {
		body  string
		kind  graph.Kind
		needs string
	}{
		"Module":           {identityModule, graph.Terraform, "identity"},
		"Objects":          {bindingPerKey, graph.Grants, "identity"},
		"Nothing":          {`objects: {}`, "", "infra.e"},
		"NothingHere":      {identityModule + `if #env.name == "prod" {objects: {}}`, "", "infra.e"},
		"NothingElsewhere": {identityModule + `if #env.name == "dev" {objects: {}}`, graph.Terraform, "identity"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			expanded := mustExpand(t, withIdentity(t, fixed+tc.body), withAccess)
			g.Expect(expanded.Node("app").Needs).To(ConsistOf(tc.needs))
			g.Expect(rendered(expanded, "app", "ServiceAccount").Annotation("a")).To(Equal("team-prod-shop"))
			if tc.kind == "" {
				g.Expect(expanded.Node("identity")).To(BeNil())
			} else {
				g.Expect(expanded.Node("identity")).To(And(HaveField("Kind", tc.kind), HaveField("Needs", ConsistOf("infra.e"))))
			}
		})
	}
	NewWithT(t).Expect(withIdentity(t, bindingPerKey).Kinds()).To(ContainElement(HaveField("Kind", "Binding")))
}

func TestOnlyAnIdentityWithAModuleKeepsANamespaceAtHome(t *testing.T) {
	spec := app("access: {e: some}, placement: {strategy: Remote}") + "offloading: {podOffloadingStrategy: Remote}, " + shared
	const onPeers = "accounts: app: onPeers: true"
	mustExpand(t, withIdentity(t, bindingPerKey+onPeers), spec)
	expectRefusals(t, withIdentity(t, identityModule+onPeers), map[string]refusal{"Module": {spec, "those of identity must"}})
}

func TestAGrantKeepsItsKeyWhileItIsOnTheSameEntry(t *testing.T) {
	g, c := NewWithT(t), withIdentity(t, bindingPerKey)
	name := func(key, entry string) string {
		return rendered(mustExpand(t, c, app("access: {"+key+": some}")+"infra: {"+key+": {"+entry+"}}"), "identity", "Binding").Ref().Name
	}
	g.Expect(name("moved", "t: {}, movedFrom: e")).To(Equal(name("e", "t: {}")))
	g.Expect(name("e", "ref: {claim: a, key: k, type: t}")).NotTo(Equal(name("e", "ref: {claim: b, key: k, type: t}")))
}

func TestAFaultyIdentityIsRefused(t *testing.T) {
	for name, tc := range map[string]struct{ body, want string }{
		"UnknownOutput":   {identityModule + `accounts: app: annotations: a: "$(self.id.app)"`, `names no output; did you mean "ids"?`},
		"UnknownAccount":  {identityModule + `accounts: ap: annotations: a: "b"`, `the account "ap"`},
		"SecretInTheOpen": {identityModule + `accounts: app: annotations: a: "$(self.keys.app)"`, "outside a Secret"},
		"OutputOfNothing": {identityModule + `objects: {}, accounts: app: annotations: a: "$(self.tenant)"`, "makes nothing"},
		"PolicyInText": {bindings + `objects: {for key, r in #params.roles {(key): manifest: {metadata: name: key, spec: policy: json.Marshal(r.statements)}}}`,
			"would overwrite spec.policy of the identity's Binding app"},
		"NamedByPlace": {bindings + `objects: {for _, r in #params.roles for i, s in r.statements {"b\(i)": manifest: {metadata: name: "b\(i)", spec: on: s.resources[0]}}}`,
			"would overwrite spec.on"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(expand.Claim(withIdentity(t, tc.body), newClaim(t, withAccess), "")).Error().To(MatchError(ContainSubstring(tc.want)))
		})
	}
	NewWithT(t).Expect(loadIdentity(`std.#Type & {#params: roles: _ @var(), outputs: roles: {}}`)).Error().To(MatchError(ContainSubstring("is not a std.#Identity")))
}

func TestAGuardedRoleIsNoPlainOne(t *testing.T) {
	c, err := loadIdentity(`std.#Identity & {` + identityModule + `}
		types: t: access: some: [{effect: "Deny"}]`)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(granted(t, c, owned)).To(MatchJSON(`[{"effect": "Deny", "guarded_role": "viewer", "resources": ["$(infra.e.id)"]}]`))
}

func TestIAMTakesNoRole(t *testing.T) {
	c := withType(t, `access: some: [{role: "viewer", resources: ["$(self.arn)"]}]`)
	expectRefusals(t, c, map[string]refusal{"Role": {withAccess, "needs the role viewer"}})
}

func TestOnlyTheAWSTypesKnowEKS(t *testing.T) {
	g := NewWithT(t)
	files, err := catalog.ReadFiles(schemas.Library())
	g.Expect(err).NotTo(HaveOccurred())
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name != "types_aws.cue" {
			g.Expect(files[name]).NotTo(MatchRegexp(`(?i)\b(eks|irsa)\b`), name)
		}
	}
}

func TestAnIdentityHasNoCompanions(t *testing.T) {
	const companions = `companions: c: {role: "Main", manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "c"}}`
	for name, body := range map[string]string{
		"Always":       companions,
		"InOnePlace":   `if #env.name == "prod" {` + companions + "}",
		"ForEachGrant": `for id, _ in #params.grants {` + companions + "}",
		"Nested":       `if #env.name == "prod" {if len(#params.roles) > 0 {` + companions + "}}",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := loadIdentity(`std.#Identity & {#params: _, #env: _, kinds: [{apiVersion: "v1", kind: "ConfigMap"}], ` + identityModule + body + "}")
			NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`catalog.cue:\d+:\d+: workloads.identity.*cannot have companions`)))
		})
	}
}
