package expand_test

import (
	"errors"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
)

const tenants = `
types: std.types
types: sized: {
	#env: _
	#params: {
		size!: int & <=#env.values.maxSize @var()
		zone: *#env.values.region | string @var()
		copies: *1 | int & <=3 @var()
	}
	module: {source: "purlin-modules", path: "sized"}
}
types: special: {
	#env: _
	restricted: #env.values.account != "0007"
	module: {source: "purlin-modules", path: "special"}
}
environments: prod: {
	namespaces: ["*"]
	floor: deletionPolicy: "Retain"
	values: {region: "us-east-1", maxSize: 5, oidcProviderArn: "arn:aws:iam::1:oidc-provider/x"}
	tenants: values: {
		account: {annotation: "acme.example/account", pattern: "[0-9]{4}", example: "0000"}
		region: label: "acme.example/region"
		maxSize: {annotation: "acme.example/max-size", type: "integer"}
		subnetIds: {annotation: "acme.example/subnets", type: "list", optional: true}
		debug: {annotation: "acme.example/debug", type: "boolean", optional: true}
	}
	tenants: labels: {"acme.example/cost-centre": {}, "acme.example/owner": optional: true}
}`

const costCentre = "acme.example/cost-centre"

// expandFor expands a claim in a Namespace that has what it must, and these annotations.
func expandFor(t *testing.T, c *catalog.Catalog, spec string, annotations ...string) (*graph.Graph, error) {
	cl := newClaim(t, spec)
	cl.Tenant = &claim.Tenant{Labels: map[string]string{costCentre: "4711"}, Annotations: map[string]string{"acme.example/account": "0042"}}
	for i := 0; i < len(annotations); i += 2 {
		cl.Tenant.Annotations[annotations[i]] = annotations[i+1]
	}
	return expand.Claim(c, cl, "")
}

func TestNothingIsExpandedWithoutTheNamespace(t *testing.T) {
	g := NewWithT(t)
	_, err := expand.Claim(load(t, tenants), newClaim(t, "app: {image: a}"), "")
	needs, _ := errors.AsType[*claim.TenantError](err)
	g.Expect(needs).NotTo(BeNil())
	g.Expect(needs.Keys.Labels).To(ConsistOf(costCentre, "acme.example/owner", "acme.example/region"))
	g.Expect(needs.Keys.Annotations).To(ContainElement("acme.example/account"))
	g.Expect(graph.FloorOf(nil, err).Retain).To(BeTrue())
}

func TestValuesComeFromTheNamespace(t *testing.T) {
	g, c := NewWithT(t), load(t, tenants)
	const spec = "app: {image: a, env: {A: $(env.account), R: $(env.region)}}, infra: {db: {postgres: {}}}"
	expanded, err := expandFor(t, c, spec, "acme.example/subnets", "a, b")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(rendered(expanded, "app", "Deployment").List("spec", "template", "spec", "containers")[0].List("env")).To(ContainElements(
		HaveKeyWithValue("value", "0042"), HaveKeyWithValue("value", "us-east-1")))
	g.Expect(variables(rendered(expanded, "infra.db", "Terraform"))).To(HaveKeyWithValue("subnet_ids", ConsistOf("a", "b")))

	expanded, err = expandFor(t, c, spec)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(variables(rendered(expanded, "infra.db", "Terraform"))).NotTo(HaveKey("subnet_ids"), "one namespace's values reach no other")
}

func TestANamespaceMovesTheBoundOfAParameter(t *testing.T) {
	g, c := NewWithT(t), load(t, tenants)
	const spec = "infra: {a: {sized: {size: 8}}}"
	g.Expect(expandFor(t, c, spec)).Error().To(MatchError(ContainSubstring("spec.infra.a.sized.size")))
	g.Expect(expandFor(t, c, spec, "acme.example/max-size", "8")).Error().NotTo(HaveOccurred())

	params := c.Types()[slices.IndexFunc(c.Types(), func(t catalog.Type) bool { return t.Name == "sized" })].Params.Fields
	g.Expect(params["zone"].Default).To(BeNil(), "the API server must not fill in the catalog's value")
	g.Expect(params["copies"].Max).NotTo(BeNil())
}

func TestANamespaceOpensAType(t *testing.T) {
	g, c := NewWithT(t), load(t, tenants)
	const spec = "infra: {a: {special: {}}}"
	g.Expect(expandFor(t, c, spec)).Error().To(MatchError(ContainSubstring("does not offer this type")))
	g.Expect(expandFor(t, c, spec, "acme.example/account", "0007")).Error().NotTo(HaveOccurred())
}

func TestABadNamespaceHoldsItsClaims(t *testing.T) {
	c := load(t, tenants)
	for name, tc := range map[string]struct{ key, value, want string }{
		"Pattern":   {"acme.example/account", "00420", `annotation acme.example/account is "00420", and must match [0-9]{4}`},
		"Integer":   {"acme.example/max-size", "many", "must be a whole number"},
		"Boolean":   {"acme.example/debug", "yes", "must be true or false"},
		"Reference": {"acme.example/subnets", "$(infra.db.password)", "must not hold $("},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(expandFor(t, c, "", tc.key, tc.value)).Error().To(MatchError(ContainSubstring(tc.want)))
		})
	}
	cl := newClaim(t, "")
	cl.Tenant = &claim.Tenant{}
	NewWithT(t).Expect(expand.Claim(c, cl, "")).Error().To(MatchError(And(
		ContainSubstring("lacks the annotation acme.example/account"), ContainSubstring("lacks the label "+costCentre), Not(ContainSubstring("owner")))))
}

func TestChosenLabelsReachObjectsPodsAndTags(t *testing.T) {
	g, c := NewWithT(t), load(t, tenants)
	expanded, err := expandFor(t, c, `
		app: {image: a, port: 80, replicas: 4, rollout: {canary: [{percent: 25}]}, routes: {web: {host: a.example}}, files: {/a: b}, access: {b: read}},
		jobs: {once: {when: Once}, daily: {schedule: "@daily"}}, manifests: {m: {sourceRef: {name: s}}}, infra: {b: {bucket: {}}, v: {volume: {size: 1Gi}}}`)
	g.Expect(err).NotTo(HaveOccurred())
	labelled := HaveKeyWithValue(costCentre, "4711")
	for _, n := range expanded.Nodes {
		objects := append(composer.Render(expanded, n), composer.Render(expanded, n.At(0))...)
		for _, s := range n.Stages {
			objects = append(objects, composer.RenderStage(expanded, n, s)...)
		}
		for _, o := range objects {
			g.Expect(o.Map("metadata", "labels")).To(labelled, "%s", o.Ref())
			g.Expect(o.Map("spec", "selector")).NotTo(Or(labelled, HaveKeyWithValue("matchLabels", labelled)), "%s", o.Ref())
		}
	}
	g.Expect(rendered(expanded, "app", "Deployment").Map("spec", "template", "metadata", "labels")).To(labelled)
	g.Expect(rendered(expanded, "jobs.once", "Job").Map("spec", "template", "metadata", "labels")).To(labelled)
	g.Expect(rendered(expanded, "jobs.daily", "CronJob").Map("spec", "jobTemplate", "spec", "template", "metadata", "labels")).To(labelled)
	g.Expect(rendered(expanded, "manifests.m", "Kustomization").Map("spec", "commonMetadata", "labels")).To(labelled)
	for _, id := range []string{"infra.b", "identity"} {
		g.Expect(rendered(expanded, id, "Terraform").Map("spec", "runnerPodTemplate", "metadata", "labels")).To(labelled)
		g.Expect(variables(rendered(expanded, id, "Terraform"))["tags"]).To(And(labelled, HaveLen(3)))
	}

	g.Expect(expandFor(t, c, "app: {image: a, labels: {"+costCentre+": other}}")).Error().To(MatchError(ContainSubstring("comes from the Namespace")))
}

func TestAddressRanges(t *testing.T) {
	alone := builtin(t)
	peered := load(t, `types: std.types, environments: all: {namespaces: ["*"], values: {clusterVpcId: "vpc-1", wide: "52.94.0.0/16"}}`)
	for name, tc := range map[string]struct {
		catalog                *catalog.Catalog
		entry, allowance, want string
		asks                   bool
	}{
		"Private":       {alone, "network: {cidr: 10.20.0.0/16}", "", "", false},
		"Public":        {alone, "network: {cidr: 52.94.0.0/16}", "", "spec.infra.n1.network.cidr: is not a private range", true},
		"PublicAllowed": {alone, "network: {cidr: 52.94.0.0/16}", "52.94.0.0/16", "", true},
		"AsAnInput":     {alone, "network: {}, inputs: {cidr: 52.94.0.0/16}", "", "spec.infra.n1.inputs.cidr: is not a private range", true},
		"AsAValue":      {peered, "network: {}, inputs: {cidr: $(env.wide)}", "10.0.0.0/8", "spec.infra.n1.inputs.cidr: is routed", true},
		"RoutedNone":    {peered, "network: {cidr: 10.20.0.0/16}", "", "it is allowed none", true},
		"RoutedInside":  {peered, "network: {cidr: 10.20.0.0/16}", "10.16.0.0/12", "", true},
		"OnlyObserved":  {peered, "network: {cidr: 52.94.0.0/16}, mode: Observe, state: {key: old}", "", "", false},
		"NoNetwork":     {peered, "bucket: {}", "", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			g, spec := NewWithT(t), "infra: {n1: {"+tc.entry+"}}"
			_, err := expand.Claim(tc.catalog, newClaim(t, spec), "")
			g.Expect(errors.As(err, new(*claim.TenantError))).To(Equal(tc.asks))
			if _, err = expandFor(t, tc.catalog, spec, claim.AnnotationAllowedRanges, tc.allowance); tc.want == "" {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(MatchError(ContainSubstring(tc.want)))
			}
		})
	}
}

func TestTheMostSpecificPatternWins(t *testing.T) {
	c := load(t, `environments: {
		rest: namespaces: ["*"]
		prod: namespaces: ["*-prod"]
		payments: namespaces: ["payments-*"]
		pci: namespaces: ["payments-*-prod", "vault-prod"]
		shards: namespaces: ["shard-?"]
		early: namespaces: ["shard-[a-c]"]
		twin: namespaces: ["vault-prod"]
	}`)
	for namespace, want := range map[string]string{
		"shop": "rest", "shop-prod": "prod", "payments-dev": "payments", "payments-eu-prod": "pci", "shard-z": "shards", "shard-b": "early",
		"payments-prod": "(payments, prod)", "vault-prod": "(pci, twin)",
	} {
		t.Run(namespace, func(t *testing.T) {
			env, err := c.EnvironmentOf(namespace, "")
			if want[0] == '(' {
				NewWithT(t).Expect(err).To(MatchError(ContainSubstring("matches more than one environment " + want)))
			} else {
				NewWithT(t).Expect(env.Name, err).To(Equal(want))
			}
		})
	}
}

func TestACatalogsMistakesAboutTenants(t *testing.T) {
	for name, tc := range map[string]struct{ text, want string }{
		"NoPlace":       {`values: a: {}`, "needs either an annotation or a label"},
		"TwoPlaces":     {`values: a: {label: "a", annotation: "a"}`, "needs either an annotation or a label"},
		"BadKey":        {`values: a: label: "a b"`, "is not a key"},
		"BadPattern":    {`values: a: {label: "a", pattern: "("}`, "has a bad pattern"},
		"NoExample":     {`values: a: {label: "a", pattern: "[0-9]+"}`, "needs an example"},
		"Misspelt":      {`values: a: {label: "a", optinal: true}`, "optinal"},
		"ReservedLabel": {`labels: "platform.purlin.dev/node": {}`, "is for Purlin or a controller to set"},
		"BadHost":       {`hosts: ["*-{namespace}.example"]`, "is neither a host name"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := catalog.Load(catalog.Files{"catalog.cue": preamble + "environments: a: tenants: " + tc.text})
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("catalog.cue:5"), ContainSubstring(tc.want))))
		})
	}
}
