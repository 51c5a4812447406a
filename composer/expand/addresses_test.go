package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAddresses(t *testing.T) {
	const spec = `app: {image: x, ports: {http: {port: 3000, servicePort: 80}, ssh: {port: 22}}, routes: {
			web: {host: $(claim.name).$(env.region).example.com, annotations: {a: $(app.routes.web.url)}},
			api: {host: api.example.com, path: /v1/, tls: false}}},
		workers: {cart: {port: 7070}, dns: {ports: {dns: {port: 53, protocol: UDP}}}}`
	for text, want := range map[string]string{
		"$(app.host)":                       "shop",
		"$(app.port)":                       "80",
		"$(app.address)":                    "shop:80",
		"$(app.ports.ssh)":                  "22",
		"$(app.routes.web.host)":            "shop.us-east-1.example.com",
		"$(app.routes.web.url)/login":       "https://shop.us-east-1.example.com/login",
		"$(app.routes.api.url|urlencode)":   "http%3A%2F%2Fapi.example.com%2Fv1",
		"$(workers.cart.address)":           "shop-cart:7070",
		"$(workers.cart.ports.http)":        "7070",
		"$(workers.dns.address)":            "shop-dns:53",
		"$(app.sh --version) $$(app.wrong)": "$$(app.sh --version) $$(app.wrong)",
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			expanded := mustExpand(t, builtin(t), spec+", jobs: {j: {when: Once, args: ['"+text+"']}}")
			g.Expect(container(rendered(expanded, "jobs.j", "Job"))["args"]).To(ConsistOf(want))
			g.Expect(expanded.Node("jobs.j").Needs).To(BeEmpty())
		})
	}
}

func TestTwoWorkloadsMayNameEachOther(t *testing.T) {
	g := NewWithT(t)
	c := load(t, `environments: e: {namespaces: ["*"], defaults: workloads: port: 8080}`)
	expanded := mustExpand(t, c, app("args: [$(workers.cart.host)]")+"workers: {cart: {args: [$(app.address)]}}")
	g.Expect(container(rendered(expanded, "app", "Deployment"))["args"]).To(ConsistOf(rendered(expanded, "workers.cart", "Service").Ref().Name))
	g.Expect(container(rendered(expanded, "workers.cart", "Deployment"))["args"]).To(ConsistOf("shop:8080"))
}

func TestBadAddresses(t *testing.T) {
	host := func(text string) string { return app("port: 80, routes: {r: {host: '"+text+"'}}") + bucket }
	expectRefusals(t, builtin(t), map[string]refusal{
		"NoWorker":     {app("args: [$(workers.crat.host)]") + "workers: {cart: {port: 1}}", `there is no workers.crat; did you mean "cart"?`},
		"NoApp":        {"workers: {w: {image: x, args: [$(app.host)]}}", "there is no app"},
		"NoPort":       {app("args: [$(app.host)]"), "app has no Service; give it a port"},
		"Misspelt":     {app("port: 1, args: [$(app.addres)]"), `app has no address "addres"; did you mean "address"?`},
		"OnlyAKey":     {app("args: [$(workers.w)]") + "workers: {w: {port: 1}}", `workers.w has no address ""`},
		"WhichPort":    {app("ports: {a: {port: 1}, b: {port: 2}}, args: [$(app.port)]"), "name one, as in $(app.ports.a)"},
		"Wildcard":     {app("port: 1, routes: {r: {host: '*.example.com'}}, args: [$(app.routes.r.url)]"), "write the URL out"},
		"Spaces":       {app("port: 1, args: [$(app.host | json)]"), "is not a well-formed reference"},
		"BadPort":      {app("port: 70000, args: [$(app.port)]"), "spec.app.port: must be at most"},
		"OutputInHost": {host("$(infra.b.name).example.com"), "only $(claim.<field>) and $(env.<value>) are"},
		"HostInHost":   {host("$(app.routes.r.host)"), "only $(claim.<field>) and $(env.<value>) are"},
		"NoHostOnceIn": {host("$(claim.name)_a"), `"shop_a" is not a host name`},
	})
}
