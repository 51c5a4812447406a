package expand_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/resource"
)

// environment returns a catalog whose one environment has these settings.
func environment(t *testing.T, settings string) *catalog.Catalog {
	return load(t, `environments: e: {namespaces: ["*"], `+settings+"}")
}

func podOf(t *testing.T, c *catalog.Catalog, fields string) resource.Object {
	return rendered(mustExpand(t, c, app(fields)), "app", "Deployment").Map("spec", "template")
}

func TestRoutesWithSeveralPathsAndAVisibility(t *testing.T) {
	g := NewWithT(t)
	spec := app("port: 80, routes: {r: {host: a.example, paths: [/a, /b], visibility: Internal, tls: false}}")

	c := environment(t, `routes: {className: "edge", annotations: a: "edge", internal: {className: "vpn", annotations: b: "vpn"}}`)
	ingress := rendered(mustExpand(t, c, spec), "app", "Ingress")
	g.Expect(ingress.Text("spec", "ingressClassName")).To(Equal("vpn"))
	g.Expect(asJSON(ingress.Get("metadata", "annotations"))).To(MatchJSON(`{"b": "vpn"}`))
	g.Expect(ingress.List("spec", "rules")[0].List("http", "paths")).To(HaveExactElements(HaveKeyWithValue("path", "/a"), HaveKeyWithValue("path", "/b")))

	route := rendered(mustExpand(t, environment(t, `routes: {kind: "Gateway", internal: gateway: name: "vpn"}`), spec), "app", "HTTPRoute")
	g.Expect(asJSON(route.Get("spec", "parentRefs"))).To(MatchJSON(`[{"name": "vpn", "sectionName": "http"}]`))
	g.Expect(route.List("spec", "rules")[0].List("matches")).To(HaveLen(2))

	for _, settings := range []string{"", `routes: internal: {}`, `routes: {kind: "Gateway", internal: className: "vpn"}`} {
		expectRefusals(t, environment(t, settings), map[string]refusal{"NeverPublicInstead": {spec, "spec.app.routes.r.visibility: cannot be Internal"}})
	}
	expectRefusals(t, builtin(t), map[string]refusal{
		"Both": {app("port: 80, routes: {r: {host: a.example, path: /a, paths: [/b]}}"), "cannot be set together with path"},
		"None": {app("port: 80, routes: {r: {host: a.example, paths: []}}"), "routes.r.paths: needs from 1 to 64 paths"},
	})
}

func TestAPolicySeesEveryPathOfARoute(t *testing.T) {
	route := func(paths string) string {
		return app("port: 80, routes: {r: {host: a.example, tls: false, " + paths + "}}")
	}
	for _, rule := range []string{`path: =~"^/api"`, `paths?: [...=~"^/api"]`} {
		c := environment(t, `policy: p: {message: "no", require: workloads: routes: [string]: `+rule+"}")
		mustExpand(t, c, route("paths: [/api/a, /api/b]"))
		expectRefusals(t, c, map[string]refusal{
			"Paths": {route("paths: [/api, /admin]"), "spec.app.routes.r.path"},
			"Path":  {route("path: /admin"), "spec.app.routes.r.path"},
		})
	}
}

func TestExposedPorts(t *testing.T) {
	g := NewWithT(t)
	spec := app("ports: {http: {port: 80}, ssh: {port: 2222, servicePort: 22, expose: Public}, dns: {port: 53, protocol: UDP, expose: Internal}}")
	services := func(c *catalog.Catalog, name string) map[string]resource.Object {
		cl := newClaim(t, spec)
		cl.Name = name
		expanded, err := expand.Claim(c, cl, "")
		g.Expect(err).NotTo(HaveOccurred())
		all := map[string]resource.Object{}
		for _, o := range composer.Render(expanded, expanded.Node("app")) {
			if o.Ref().Kind == "Service" {
				all[o.Ref().Name] = o
			}
		}
		return all
	}
	all := services(environment(t, `expose: {Public: loadBalancerSourceRanges: ["10.0.0.0/8"], Internal: type: "NodePort"}`), "shop")
	g.Expect(all["shop"].List("spec", "ports")).To(HaveLen(3))
	g.Expect(asJSON(all["shop-public"]["spec"])).To(MatchJSON(`{"type": "LoadBalancer", "loadBalancerSourceRanges": ["10.0.0.0/8"],
		"selector": {"platform.purlin.dev/claim": "shop", "platform.purlin.dev/node": "app"},
		"ports": [{"name": "ssh", "port": 22, "targetPort": "ssh", "protocol": "TCP"}]}`))
	g.Expect(all["shop-internal"].Text("spec", "type")).To(Equal("NodePort"))
	g.Expect(all["shop-internal"].List("spec", "ports")).To(HaveExactElements(HaveKeyWithValue("name", "dns")))

	g.Expect(services(builtin(t), strings.Repeat("a", 63))).To(And(HaveLen(3), HaveKey(MatchRegexp(`^a{45}-\w{8}-internal$`))))
	expectRefusals(t, environment(t, "expose: Internal: {}"), map[string]refusal{"NotOffered": {spec, "spec.app.ports.ssh.expose: cannot be Public"}})
}

func TestMetrics(t *testing.T) {
	g := NewWithT(t)
	const fields = "ports: {http: {port: 80}, stats: {port: 9090, servicePort: 90}}, metrics: {port: stats}"
	g.Expect(asJSON(podOf(t, builtin(t), fields).Get("metadata", "annotations"))).To(MatchJSON(
		`{"prometheus.io/scrape": "true", "prometheus.io/port": "9090", "prometheus.io/path": "/metrics"}`))
	g.Expect(builtin(t).Kinds()).NotTo(ContainElement(HaveField("Kind", "PodMonitor")))

	c := environment(t, `metrics: {kind: "PodMonitor", labels: release: "prometheus"}`)
	monitor := rendered(mustExpand(t, c, app(fields)), "app", "PodMonitor")
	g.Expect(monitor.Label("release")).To(Equal("prometheus"))
	g.Expect(asJSON(monitor.Get("spec", "podMetricsEndpoints"))).To(MatchJSON(`[{"port": "stats", "path": "/metrics"}]`))
	g.Expect(podOf(t, c, fields).Get("metadata", "annotations")).To(BeNil())
	g.Expect(c.Kinds()).To(ContainElement(HaveField("Kind", "PodMonitor")))

	expectRefusals(t, builtin(t), map[string]refusal{
		"NoPort":    {app("metrics: {}"), "spec.app.metrics.port: needs the name of one"},
		"Annotated": {app("port: 80, metrics: {}, annotations: {prometheus.io/port: '1'}"), "sets the prometheus.io annotations itself"},
	})
}

func TestPools(t *testing.T) {
	g := NewWithT(t)
	c := environment(t, `pools: gpu: {nodeSelector: pool: "a100", tolerations: [{key: "gpu", operator: "Exists"}], runtimeClassName: "nvidia"}`)
	expanded := mustExpand(t, c, app("pool: gpu")+"workers: {w: {}}, jobs: {j: {when: Once, pool: gpu}}")
	for id, kind := range map[string]string{"app": "Deployment", "jobs.j": "Job"} {
		pod := rendered(expanded, id, kind).Map("spec", "template", "spec")
		g.Expect(asJSON([]any{pod["nodeSelector"], pod["tolerations"], pod["runtimeClassName"]})).To(MatchJSON(`[{"pool": "a100"}, [{"key": "gpu", "operator": "Exists"}], "nvidia"]`))
	}
	g.Expect(rendered(expanded, "workers.w", "Deployment").Map("spec", "template", "spec")).NotTo(HaveKey("nodeSelector"))
	expectRefusals(t, c, map[string]refusal{
		"NotOffered": {app("pool: system"), `spec.app.pool: environment e has no pool "system"; it offers gpu`},
		"OnAPeer":    {app("pool: gpu, placement: {strategy: Remote}"), "spec.app.pool: names nodes of this cluster"},
	})
}

func TestThePaceOfARollingUpdate(t *testing.T) {
	for fields, want := range map[string]string{
		"rollout: {maxSurge: 1}":                                 `{"maxSurge": 1, "maxUnavailable": 0}`,
		"rollout: {maxUnavailable: 50%}":                         `{"maxSurge": "25%", "maxUnavailable": "50%"}`,
		"replicas: 2, rollout: {maxSurge: 0, maxUnavailable: 1}": `{"maxSurge": 0, "maxUnavailable": 1}`,
	} {
		NewWithT(t).Expect(asJSON(rendered(mustExpand(t, builtin(t), app(fields)), "app", "Deployment").Get("spec", "strategy", "rollingUpdate"))).To(MatchJSON(want))
	}
	const gap = "rollout.maxUnavailable: would let a release stop every pod"
	expectRefusals(t, builtin(t), map[string]refusal{
		"Stalls":    {app("rollout: {maxSurge: 0%}"), "rollout.maxSurge: can be 0 only if"},
		"Recreate":  {app("rollout: {strategy: Recreate, maxSurge: 1}"), "applies only to the RollingUpdate strategy"},
		"All":       {app("replicas: 3, rollout: {maxUnavailable: 100%}"), gap},
		"RoundedUp": {app("rollout: {maxSurge: 0, maxUnavailable: 10%}"), gap},
		"Scaled":    {app("replicas: 5, autoscaling: {max: 5}, resources: {requests: {cpu: 1}}, rollout: {maxUnavailable: 1}"), gap},
		"AWave":     {app("replicas: 5, rollout: {maxUnavailable: 1, waves: [{name: a, replicas: 1, placement: {strategy: Local}}]}"), gap},
	})
}

func TestLifecycleHooks(t *testing.T) {
	hooks := func(fields string) []byte {
		return asJSON(podOf(t, builtin(t), "port: 80, "+fields).List("spec", "containers")[0]["lifecycle"])
	}
	g := NewWithT(t)
	g.Expect(hooks("lifecycle: {postStart: {command: [echo, $$]}}")).To(MatchJSON(`{"postStart": {"exec": {"command": ["echo", "$$"]}}, "preStop": {"sleep": {"seconds": 5}}}`))
	g.Expect(hooks("lifecycle: {preStop: {path: /quit}}, rollout: {drain: 0s}")).To(MatchJSON(`{"preStop": {"httpGet": {"path": "/quit", "port": "http"}}}`))
	expectRefusals(t, builtin(t), map[string]refusal{
		"InPlaceOfTheDefault": {app("port: 80, lifecycle: {preStop: {command: [a]}}"), "spec.app.lifecycle.preStop: takes the place of rollout.drain"},
		"BesideADrain":        {app("lifecycle: {preStop: {command: [a]}}, rollout: {drain: 1s}"), "spec.app.lifecycle.preStop: takes the place of rollout.drain"},
		"NoPort":              {app("lifecycle: {postStart: {path: /}}"), "spec.app.lifecycle.postStart: needs the name of one"},
		"UnusedPort":          {app("port: 80, lifecycle: {postStart: {command: [a], port: http}}"), "applies only with a path"},
	})
}

func TestAutoscalingOnOtherMetrics(t *testing.T) {
	scaled := func(metrics string) string { return app("autoscaling: {max: 5, metrics: {" + metrics + "}}") }
	expanded := mustExpand(t, builtin(t), scaled("rps: {averageValue: 500m}, queue: {type: External, name: 'sqs:depth', matchLabels: {q: mail}, value: 30}"))
	NewWithT(t).Expect(asJSON(rendered(expanded, "app", "HorizontalPodAutoscaler").Get("spec", "metrics"))).To(MatchJSON(`[
		{"type": "External", "external": {"metric": {"name": "sqs:depth", "selector": {"matchLabels": {"q": "mail"}}}, "target": {"type": "Value", "value": "30"}}},
		{"type": "Pods", "pods": {"metric": {"name": "rps"}, "target": {"type": "AverageValue", "averageValue": "500m"}}}]`))
	expectRefusals(t, builtin(t), map[string]refusal{
		"NoTarget":    {scaled("a: {}"), "needs one of averageValue, value"},
		"Zero":        {scaled("a: {averageValue: 0}"), "is not a quantity above zero"},
		"ValueOfPods": {scaled("a: {value: 1}"), "applies only to an External metric"},
	})
}
