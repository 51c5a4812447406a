package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func serving(image, route string) string {
	return "app: {image: '" + image + "', port: 80, routes: {web: {" + route + "}}}"
}

// routeElsewhere puts a route of the namespace next-door in the cluster. Its annotations are in YAML's flow style.
func (w *world) routeElsewhere(kind, host, annotations string) resource.Object {
	text := "{apiVersion: networking.k8s.io/v1, spec: {rules: [{host: '" + host + "'}]}"
	if kind == "HTTPRoute" {
		text = "{apiVersion: gateway.networking.k8s.io/v1, spec: {hostnames: ['" + host + "']}"
	}
	var o resource.Object
	w.Expect(yaml.Unmarshal([]byte(text+", kind: "+kind+", metadata: {name: theirs, namespace: next-door, annotations: {"+annotations+"}}}"), &o)).To(Succeed())
	return w.Put(o)
}

func (w *world) annotateNamespace(key, value string) {
	w.Put(simulate.With(w.Get("Namespace", w.Namespace), value, "metadata", "annotations", key))
}

func TestAHostBelongsToTheFirstNamespace(t *testing.T) {
	const alias = "host: mine.test, annotations: {nginx.ingress.kubernetes.io/server-alias: "
	for name, tc := range map[string]struct{ kind, theirs, annotations, route, reason string }{
		"Free":               {"Ingress", "b.example", "", "host: a.example", ""},
		"Taken":              {"Ingress", "a.example", "", "host: a.example", "HostTaken"},
		"AnotherPath":        {"Ingress", "a.example", "", "host: a.example, path: /login", "HostTaken"},
		"OfAnotherKind":      {"HTTPRoute", "a.example", "", "host: a.example", "HostTaken"},
		"UnderTheirWildcard": {"Ingress", "*.example", "", "host: a.example", "HostTaken"},
		"OverTheirHost":      {"Ingress", "secret.example", "", "host: '*.example'", "HostTaken"},
		"ByAnAlias":          {"Ingress", "a.example", "", alias + "a.example}", "HostTaken"},
		"ByAnExpression":     {"Ingress", "a.example", "", alias + "'~^a'}", "HostNotAllowed"},
		"Shared":             {"Ingress", "a.example", claim.AnnotationShareHosts + ": 'other, n*'", "host: a.example", ""},
		"SharedWithOthers":   {"Ingress", "a.example", claim.AnnotationShareHosts + ": other", "host: a.example", "HostTaken"},
		"SharedByTheTaker":   {"Ingress", "a.example", "", "host: a.example, annotations: {" + claim.AnnotationShareHosts + ": '*'}", "HostTaken"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.routeElsewhere(tc.kind, tc.theirs, tc.annotations)
			status := w.apply(serving("a:1", tc.route))
			if tc.reason == "" {
				w.Expect(status).To(beIn(claim.Ready))
				return
			}
			w.Expect(w.node("app")).To(haveReason(claim.Failed, tc.reason))
			w.Expect(w.Objects("shop", "app")).To(BeEmpty())
			w.Expect(status.Message).NotTo(Or(ContainSubstring("next-door"), ContainSubstring("theirs"), ContainSubstring("secret")))
		})
	}
}

func TestARefusedHostHoldsTheWorkloadUntilItIsFree(t *testing.T) {
	w := newWorld(t)
	w.apply(serving("a:1", "host: mine.example"))
	w.routeElsewhere("Ingress", "a.example", "")
	w.Expect(w.apply(serving("a:2", "host: a.example"))).To(beIn(claim.Failed))
	w.Expect(w.events).To(BeEmpty())

	w.Delete("Ingress", "theirs")
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestNoCanaryStartsForARefusedHost(t *testing.T) {
	canary := func(image, host string) string {
		return "app: {image: '" + image + "', port: 80, replicas: 4, rollout: {canary: [{percent: 25}]}, routes: {web: {host: " + host + "}}}"
	}
	w := newWorld(t)
	w.Expect(w.apply(canary("a:1", "mine.example"))).To(beIn(claim.Ready))
	w.routeElsewhere("Ingress", "a.example", "")
	w.apply(canary("a:2", "a.example"))
	w.Expect(w.node("app")).To(haveReason(claim.Failed, "HostTaken"))
	w.Expect(w.events).To(BeEmpty())
}

func TestAHostThatIsServedStays(t *testing.T) {
	w := newWorld(t)
	w.apply(serving("a:1", "host: a.example"))
	w.Expect(w.reconcile().Response.Queries).To(BeEmpty(), "a settled claim asks nothing")

	w.routeElsewhere("Ingress", "a.example", "")
	w.annotateNamespace(claim.AnnotationAllowedHosts, "")
	w.Expect(w.apply(serving("a:2", "host: a.example, path: /shop"))).To(beIn(claim.Ready))
}

func TestANamespaceMayServeItsHostTwice(t *testing.T) {
	w := newWorld(t)
	w.apply(serving("a:1", "host: a.example"))
	w.routeElsewhere("Ingress", "a.example", "")
	w.put("api", serving("b:1", "host: a.example, path: /api"))
	w.Expect(w.Settle("api", false)).Error().NotTo(HaveOccurred())
	w.Expect(w.Status("api")).To(beIn(claim.Ready))
}

func TestTwoClaimsRaceForAHost(t *testing.T) {
	const racing = claim.AnnotationRecord + `: '{"v":1,"newHosts":["a.example"]}'`
	for name, tc := range map[string]struct {
		annotations, created string
		keeps                bool
	}{
		"TheOtherHasWon":  {"", "2030-01-01T00:00:00Z", false},
		"TheOtherIsOlder": {racing, "2020-01-01T00:00:00Z", false},
		"TheOtherIsNewer": {racing, "2030-01-01T00:00:00Z", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.put("shop", serving("a:1", "host: a.example"))
			w.reconcile()
			w.Expect(w.Get("Ingress", "shop-web")).NotTo(BeNil())
			w.Put(simulate.With(w.routeElsewhere("Ingress", "a.example", tc.annotations), tc.created, "metadata", "creationTimestamp"))

			w.Expect(w.runWithout("")).NotTo(beIn(claim.Ready))
			w.Expect(w.node("app").Reason).To(Equal("HostTaken"))
			w.Expect(w.Get("Ingress", "shop-web") != nil).To(Equal(tc.keeps))

			w.Delete("Ingress", "theirs")
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.Get("Ingress", "shop-web").Annotation(claim.AnnotationRecord)).NotTo(ContainSubstring("newHosts"))
		})
	}
}

func TestAHostStaysNewUntilTheListShowsItsRoute(t *testing.T) {
	w := newWorld(t)
	w.put("shop", serving("a:1", "host: a.example"))
	request := w.reconcile().Request
	lagging := w.reconcile().Request
	for key, found := range request.Answers { // From before the route was made.
		lagging.Answers[key] = found
	}
	w.Expect(asJSON(composer.Advance(lagging).Desired)).To(ContainSubstring("newHosts"))
}

func TestAnAllowanceOfHosts(t *testing.T) {
	for name, tc := range map[string]struct{ annotation, host, refusal string }{
		"OfTheEnvironment":      {"", "a.ns.example", ""},
		"ItsOwnWildcard":        {"", "*.ns.example", ""},
		"OutsideIt":             {"", "a.other.example", "allowed only *.ns.example"},
		"AWiderWildcard":        {"", "*.example", "allowed only *.ns.example"},
		"OfTheNamespace":        {"shop.test, *.shop.test", "shop.test", ""},
		"TheNamespacesReplaces": {"shop.test", "a.ns.example", "allowed only shop.test"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(`environments: all: {namespaces: ["*"], tenants: hosts: ["*.{namespace}.example"]}`)
			if tc.annotation != "" {
				w.annotateNamespace(claim.AnnotationAllowedHosts, tc.annotation)
			}
			if status := w.apply(serving("a:1", "host: '"+tc.host+"'")); tc.refusal == "" {
				w.Expect(status).To(beIn(claim.Ready))
				return
			}
			w.Expect(w.node("app")).To(And(haveReason(claim.Failed, "HostNotAllowed"), say(tc.refusal)))
		})
	}
}

func TestAWiredRangeIsJudgedWhenItIsKnown(t *testing.T) {
	const peered = `clusterVpcId: "vpc-1"`
	for name, tc := range map[string]struct {
		values, output, cidr, allowance string
		allowed                         bool
	}{
		"Private":       {"", "{}", "10.20.0.0/16", "", true},
		"Public":        {"", "{}", "52.94.0.0/16", "", false},
		"Sensitive":     {"", "{sensitive: true}", "52.94.0.0/16", "", false},
		"Routed":        {peered, "{}", "10.20.0.0/16", "", false},
		"RoutedInside":  {peered, "{}", "10.20.0.0/16", "10.16.0.0/12", true},
		"RoutedOutside": {peered, "{}", "10.40.0.0/16", "10.16.0.0/12", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(`environments: all: {namespaces: ["*"], sources: m: open: true, values: {` + tc.values + `}}`)
			w.annotateNamespace(claim.AnnotationAllowedRanges, tc.allowance)
			w.Output = func(_ resource.Object, name string, _ bool) any {
				return map[bool]string{true: tc.cidr, false: "other"}[name == "cidr"]
			}
			status := w.apply("infra: {ipam: {module: {source: m, path: p, outputs: {cidr: " + tc.output + "}}}, net: {network: {}, inputs: {cidr: $(infra.ipam.cidr)}}}")
			if tc.allowed {
				w.Expect(status).To(beIn(claim.Ready))
				return
			}
			w.Expect(w.node("infra.net")).To(And(haveReason(claim.Failed, "RangeNotAllowed"), Not(say(tc.cidr))))
			w.Expect(w.Objects("shop", "infra.net")).To(BeEmpty())
		})
	}
}

func TestALabelOfTheNamespaceChangesInPlace(t *testing.T) {
	w := newWorld(t)
	w.use(`environments: all: {namespaces: ["*"], values: inCluster: std.#InCluster, tenants: labels: team: optional: true}`)
	c := claim.Claim{Name: "shop", Namespace: w.Namespace}
	w.Expect(yaml.Unmarshal([]byte(`{
		app: {image: "a:1", port: 80, env: {DB: $(infra.db.url)}, files: {/a: b}, volumes: {data: {mountPath: /data, perPod: {size: 1Gi}}}},
		jobs: {seed: {when: Once}, migrate: {when: BeforeRollout}}, infra: {db: {postgres: {}}, key: {random: {}}}}`), &c.Spec)).To(Succeed())
	var url string
	for _, labels := range []map[string]string{nil, {"team": "a"}, {"team": "b"}} {
		c.Tenant = &claim.Tenant{Labels: labels}
		g, err := expand.Claim(w.catalog, c, "")
		w.Apply(c, g, err)
		w.Expect(w.settle()).To(beIn(claim.Ready))
		for _, id := range []string{"app", "infra.db", "infra.key"} {
			w.Expect(w.object(id).Label("team")).To(Equal(labels["team"]), id)
		}
		if labels != nil {
			w.Expect(w.did(simulate.Created, "Job")).To(ConsistOf("jobs.migrate"))
			w.Expect(w.env("DB")).To(Equal(url))
		}
		url = w.env("DB")
	}
}
