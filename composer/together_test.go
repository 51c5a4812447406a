package composer_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// These tests are of the places where companions, empty types, add-ons, tenants and shares meet.

const withPooler = `types: pooled: {
	#params: upstream?: string @var()
	#node: _
	module: {source: "purlin-modules", path: "db"}
	kinds: [{apiVersion: "v1", kind: "Service"}, {apiVersion: "v1", kind: "Secret"}, {apiVersion: "apps/v1", kind: "Deployment"}]
	companions: {
		login: {named: "Content", manifest: {apiVersion: "v1", kind: "Secret", metadata: name: #node.name + "-login", stringData: URL: "$(self.password)@$(self.host)"}}
		service: manifest: {apiVersion: "v1", kind: "Service", metadata: name: #node.name, spec: {selector: pooler: #node.name, ports: [{port: 6432}]}}
		pooler: {role: "Main", manifest: {apiVersion: "apps/v1", kind: "Deployment", metadata: name: #node.name, spec: {
			replicas: 2
			selector: matchLabels: pooler: #node.name
			template: metadata: labels: pooler: #node.name
			template: spec: containers: [{name: "pooler", image: "pooler:1", ports: [{name: "sql", containerPort: 6432}], envFrom: [{secretRef: name: "$(object.login)"}]}]
		}}}
	}
	outputs: {
		host: {}
		password: sensitive: true
		pooler: from: {object: "service", expr: "self.metadata.name + '.\(#node.namespace).svc'"}
		shortHost: value: #node.name
		secretName: value: "$(object.login)"
		login: {sensitive: true, secret: {name: "$(object.login)", key: "URL"}}
		url: {sensitive: true, template: "$(self.password)@$(self.pooler)"}
	}
}
types: nothing: {#params: from?: string @var(), outputs: {name: value: "none", token: {sensitive: true, secret: {name: "given", key: "token"}}}}
`

var isolatedPooler = strings.Replace(isolatedNetwork, `types: ["bucket",`, `sources: "purlin-modules": {}, types: ["pooled", "nothing", "bucket",`, 1) + withPooler

func TestPoliciesOfCompanionsCopiesAndEmptyEntries(t *testing.T) {
	const others = ", workers: {other: {image: z, inherit: false}}, "
	for name, tc := range map[string]struct {
		spec string
		want map[string][]string
	}{
		"APooler":    {"app: {image: x, env: {U: $(infra.db.url)}}" + others + "infra: {db: {pooled: {}}}", map[string][]string{"infra.db.objects:6432": {"app"}}},
		"ItsSecret":  {"app: {image: x, envFrom: {secrets: [$(infra.db.secretName)]}}" + others + "infra: {db: {pooled: {}}}", map[string][]string{"infra.db.objects:6432": {"app"}}},
		"ItsCallees": {"infra: {db: {pooled: {}, inputs: {upstream: $(infra.pg.host)}}, pg: {postgres: {}}}", map[string][]string{"infra.pg:5432": {"infra.db.objects"}}},
		"Empty":      {"app: {image: x, port: 80, env: {E: $(infra.e.name)}}, infra: {e: {nothing: {}, dependsOn: [infra.pg]}, pg: {postgres: {}}}", map[string][]string{}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(isolatedPooler)
			w.Expect(w.reach(w.claimOf(tc.spec), nil)).To(Equal(tc.want))
		})
	}
}

func TestAPoolerIsIsolatedFromItsFirstRelease(t *testing.T) {
	w := newWorld(t)
	w.use(isolatedPooler)
	w.Expect(w.apply("app: {image: x, env: {U: $(infra.db.url)}}, infra: {db: {pooled: {}, shareWith: [far/reports]}}")).To(beIn(claim.Ready))
	network, pooler := networkStandIn{"ns", w.List("NetworkPolicy")}, podsMadeBy(w.object(companions))
	w.Expect(network.allows(podOf("shop", "app"), pooler, 6432)).To(BeTrue())
	w.Expect(network.allows(endpoint{namespace: "far", labels: podOf("reports", "app").labels}, pooler, 6432)).To(BeTrue())
	w.Expect(network.allows(podOf("reports", "app"), pooler, 6432)).To(BeFalse())
	w.Expect(w.reconcile().Wrote).To(BeFalse())

	w.Expect(w.apply("app: {image: x}")).To(beIn(claim.Ready))
	w.Expect(w.List("NetworkPolicy")).To(HaveLen(1))
}

func TestCompanionsAreSharedAcrossNamespaces(t *testing.T) {
	const user = "app: {image: x, env: {A: $(infra.d.pooler), B: $(infra.d.login), C: $(infra.d.url)}}, infra: {d: {ref: {namespace: data, claim: owner, key: db, type: pooled}}}"
	for _, policy := range []string{"Delete", "Retain"} {
		for name, leave := range map[string]func(*world){
			"TheEntryIsRemoved": func(data *world) { data.put("owner", "") },
			"TheClaimIsDeleted": func(data *world) { data.DeleteClaim("owner") },
		} {
			t.Run(policy+name, func(t *testing.T) {
				w := newWorld(t)
				w.use(anywhere + withPooler)
				data := w.in("data")
				owned := "infra: {db: {pooled: {}, deletionPolicy: " + policy + ", shareWith: [ns/shop], export: {outputs: [pooler, login, url]}}}"
				data.put("owner", owned)
				w.Expect(w.everywhere("shop", user)).To(beIn(claim.Ready))
				host := data.Status("owner").Node(companions).Object.Name + ".data.svc"
				w.Expect([]string{w.env("A"), w.env("B"), w.env("C")}).To(HaveExactElements(host, ContainSubstring("@"), HaveSuffix("@"+host)))
				w.Expect(data.exportSecret().Map("data")).To(And(HaveLen(2), HaveKey("login"), HaveKey("url")))

				data.Output = func(_ resource.Object, name string, _ bool) any { return "next-" + name }
				data.everywhere("owner", strings.Replace(owned, "pooled: {}", "pooled: {upstream: next}", 1))
				w.Expect(w.env("B")).To(Equal("next-password@next-host"), "its Secret can still be replaced")

				leave(data)
				w.settleAll()
				w.Expect(data.Objects("owner", companions)).To(And(HaveLen(3), HaveEach(WithTransform(resource.Object.Terminating, BeFalse()))))
				w.Expect(data.destroyed()).To(BeFalse())

				w.everywhere("shop", "app: {image: x}")
				w.Expect(slices.Concat(data.Objects("owner", companions), data.List("Terraform"), w.List("Usage"), data.List("Usage"))).To(BeEmpty())
			})
		}
	}
}

func TestAnEntryThatOutlivesItsClaimForAnotherNamespaceStaysIsolated(t *testing.T) {
	w := newWorld(t)
	w.use(isolatedPooler)
	data := w.in("data")
	owned := func(more string) string {
		return "infra: {db: {pooled: {}, deletionPolicy: Delete, shareWith: [ns/shop" + more + "], export: {outputs: [pooler]}}}"
	}
	data.put("owner", owned(""))
	w.Expect(w.everywhere("shop", "app: {image: x, env: {A: $(infra.d.pooler)}}, infra: {d: {ref: {namespace: data, claim: owner, key: db, type: pooled}}}")).To(beIn(claim.Ready))
	w.Expect(data.everywhere("owner", owned(", third/x"))).To(beIn(claim.Ready))
	w.Expect(data.List("NetworkPolicy")).To(HaveLen(1), "a policy can still be replaced")

	data.DeleteClaim("owner")
	w.settleAll()
	w.Expect(data.List("NetworkPolicy")).To(HaveLen(1))
	w.everywhere("shop", "app: {image: x}")
	w.Expect(slices.Concat(data.List("NetworkPolicy"), data.List("Deployment"), data.List("Usage"))).To(BeEmpty())
}

func TestACompanionsShortHostIsNotExported(t *testing.T) {
	w := newWorld(t)
	w.use(anywhere + withPooler)
	w.Expect(w.apply("infra: {db: {pooled: {}, shareWith: [far/x], export: {outputs: [shortHost]}}}")).To(And(beIn(claim.Invalid), say("is another Service")))
}

func TestACompanionsVolumeCannotLeaveItsNamespace(t *testing.T) {
	w := newWorld(t)
	w.use(anywhere + withPooler + `types: pooled: outputs: {claimName: value: "data", accessMode: value: "ReadWriteMany"}`)
	w.Expect(w.apply("infra: {db: {pooled: {}, shareWith: [far/x]}}")).To(And(beIn(claim.Invalid), say("a volume cannot leave its namespace")))
}

func TestAnEmptyEntryIsSharedAcrossNamespaces(t *testing.T) {
	w := newWorld(t)
	w.use(anywhere + withPooler)
	data := w.in("data")
	data.Put(resource.Object{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "given"}, "data": map[string]any{"token": "c2VjcmV0"}})
	data.put("owner", "infra: {db: {nothing: {}, shareWith: [ns/shop], export: {outputs: [name, token]}}}")
	w.Expect(w.everywhere("shop", "app: {image: x, env: {A: $(infra.d.name), B: $(infra.d.token)}}, infra: {d: {ref: {namespace: data, claim: owner, key: db, type: nothing}}}")).To(beIn(claim.Ready))
	w.Expect([]string{w.env("A"), w.env("B")}).To(HaveExactElements("none", "secret"))
	w.Expect(data.reconcileClaim("owner").Wrote).To(BeFalse())

	w.Expect(data.everywhere("owner", "")).To(beIn(claim.Ready))
	w.Expect(data.List("Secret")).To(HaveLen(1), "the export goes with the entry")
}

func TestTheRoutesOfAddOnsAndCompanionsFollowTheHostRules(t *testing.T) {
	const ingress = `manifest: {apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata: name: "extra", spec: rules: [{host: "a.example"}]}`
	const kinds = `kinds: [{apiVersion: "networking.k8s.io/v1", kind: "Ingress"}], `
	for node, tc := range map[string]struct{ catalog, spec string }{
		"addOns": {`environments: e: addOns: extra: {` + kinds + `objects: route: ` + ingress + `}`, "app: {image: x}"},
		companions: {
			`types: site: {module: {source: "purlin-modules", path: "site"}, ` + kinds + `companions: route: {role: "Main", ` + ingress + `}}`,
			"infra: {db: {site: {}}}",
		},
	} {
		t.Run(node, func(t *testing.T) {
			w := newWorld(t)
			w.use(`environments: e: {namespaces: ["*"], sources: "purlin-modules": {}}` + "\n" + tc.catalog)
			w.routeElsewhere("Ingress", "a.example", "")
			w.Expect(w.apply(tc.spec).Node(node)).To(haveReason(claim.Failed, "HostTaken"))
			w.annotateNamespace(claim.AnnotationAllowedHosts, "b.example")
			w.Expect(w.settle().Node(node)).To(haveReason(claim.Failed, "HostNotAllowed"))
			w.Expect(w.did(simulate.Created, "Ingress")).To(BeEmpty())
		})
	}
}

func TestABreachOfACapOutlastsARename(t *testing.T) {
	const spec = "infra: {db: {t: {a: 2}, inputs: {c: $(infra.r.value)}}, r: {random: {}}}"
	text := func(renamed bool, rates, policy string) string {
		params := "a: int @var(a), c?: string @var(c)"
		if renamed {
			params = "b: int @var(a) @renamedFrom(a), d?: string @var(c) @renamedFrom(c)"
		}
		return `types: t: {#params: {` + params + `}, module: {source: "purlin-modules", path: "t"}}
			environments: e: {namespaces: ["*"], currency: "XTS", rates: {` + rates + `}, ` + policy + "}"
	}
	const limit = `policy: p: {message: "no", require: totals: monthlyPrice: <=5}`
	for name, tc := range map[string]struct{ before, after string }{
		"WithNoPrice":  {text(false, "", limit), text(true, "", limit)},
		"AndANewRate":  {text(false, "t: 6", limit), text(true, "t: 7", limit)},
		"AndTheNewCap": {text(false, "t: 6", ""), text(true, "t: 6", limit)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for _, catalog := range []string{text(false, "", ""), tc.before, tc.after} {
				w.use(catalog)
				w.Expect(w.apply(spec)).To(beIn(claim.Ready))
			}
			w.Expect(w.Status("shop")).To(tolerate())
		})
	}
}
