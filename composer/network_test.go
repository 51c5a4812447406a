package composer_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/resource"
)

const (
	openNetwork = `environments: e: {namespaces: ["*"], values: std.environments.local.values, expose: Public: {}, sources: modules: open: true, types: ["bucket", "module", "postgres", "random", "redis", "volume"]}
`
	isolatedNetwork = openNetwork + `environments: e: addOns: network: std.#NetworkPolicies & {
	settings: routes: [{namespaceSelector: matchLabels: "kubernetes.io/metadata.name": "ingress"}]
	settings: metrics: [{namespaceSelector: matchLabels: "kubernetes.io/metadata.name": "monitoring"}]
}
`
)

func podOf(claimName, node string) endpoint {
	return endpoint{namespace: "ns", labels: labels.Set{claim.LabelClaim: claimName, claim.LabelNode: node}}
}

func podsMadeBy(o resource.Object) endpoint {
	pod := endpoint{"ns", labels.Set{}, map[string]int64{}}
	for key, value := range edition.PodTemplate(o).Map("metadata", "labels") {
		pod.labels[key], _ = value.(string)
	}
	for _, c := range edition.PodTemplate(o).List("spec", "containers") {
		for _, p := range c.List("ports") {
			pod.ports[p.Text("name")] = p.Int("containerPort")
		}
	}
	return pod
}

// reach returns who can reach each port of a claim's pods, and one that none of them declares. It leaves out a node's own pods.
func (w *world) reach(c claim.Claim, strangers map[string]endpoint) map[string][]string {
	const undeclared = 9999
	c.Namespace = "ns"
	g, err := expand.Claim(w.catalog, c, "")
	w.Expect(err).NotTo(HaveOccurred())
	network, owners := networkStandIn{namespace: "ns"}, map[string]resource.Object{}
	clients := map[string]endpoint{
		"internet": {}, "ingress": {namespace: "ingress"}, "prometheus": {namespace: "monitoring"},
		"neighbour": podOf("neighbour", "app"), "namesake": {namespace: "other", labels: podOf(c.Name, "app").labels},
	}
	maps.Copy(clients, strangers)
	for _, n := range g.Nodes {
		objects := composer.Render(g, n)
		for _, s := range n.Stages {
			objects = append(objects, composer.RenderStage(g, n, s)[len(s.Use):]...)
		}
		for _, o := range objects {
			name := n.ID
			if podsMadeBy(o).labels["platform.purlin.dev/track"] == "canary" {
				name += " canary"
			}
			if o.Ref().Kind == "NetworkPolicy" {
				network.policies = append(network.policies, o)
			} else if edition.PodTemplate(o) != nil {
				owners[name], clients[name] = o, podsMadeBy(o)
			}
		}
	}
	reach := map[string][]string{}
	for name, o := range owners {
		w.Expect(network.allows(clients[name], clients[name], undeclared)).To(BeTrue(), "the pods of %s must reach each other", name)
		for _, port := range append(slices.Collect(maps.Values(podsMadeBy(o).ports)), undeclared) {
			for _, client := range slices.Sorted(maps.Keys(clients)) {
				own := client == name || client == name+" canary" || client+" canary" == name
				if at := fmt.Sprintf("%s:%d", name, port); !own && network.allows(clients[client], clients[name], port) {
					reach[at] = append(reach[at], client)
				}
			}
		}
	}
	return reach
}

func (w *world) example(name string) claim.Claim {
	text, err := os.ReadFile("../examples/" + name + "/claim.yaml")
	w.Expect(err).NotTo(HaveOccurred())
	var file struct{ Spec map[string]any }
	w.Expect(yaml.Unmarshal(text, &file)).To(Succeed())
	return claim.Claim{Name: name, Spec: file.Spec}
}

func (w *world) claimOf(spec string) claim.Claim {
	c := claim.Claim{Name: "shop"}
	w.Expect(yaml.Unmarshal([]byte("{"+spec+"}"), &c.Spec)).To(Succeed())
	return c
}

func TestPoliciesOfServicesThatCallEachOther(t *testing.T) {
	w := newWorld(t)
	w.use(isolatedNetwork)
	// The workers and the job inherit the app's references.
	w.Expect(w.reach(w.example("store"), nil)).To(Equal(map[string][]string{
		"app:8080":            {"ingress", "jobs.smoke", "workers.cart"},
		"app canary:8080":     {"ingress", "jobs.smoke", "workers.cart"},
		"workers.cart:7070":   {"app", "app canary", "jobs.smoke", "workers.search"},
		"workers.search:9200": {"app", "app canary", "jobs.smoke", "workers.cart"},
	}))
}

func TestPoliciesOfAnAppWithServers(t *testing.T) {
	w := newWorld(t)
	w.use(isolatedNetwork)
	w.Expect(w.reach(w.example("forge"), nil)).To(Equal(map[string][]string{
		"app:3000":         {"ingress", "prometheus"},
		"app:2222":         {"infra.cache", "infra.db", "infra.files", "ingress", "internet", "namesake", "neighbour", "prometheus"},
		"infra.db:5432":    {"app"},
		"infra.cache:6379": {"app"},
		"infra.files:8333": {"app"},
	}))
}

func TestWhatCountsAsACall(t *testing.T) {
	const worker, db = "cart: {port: 70, inherit: false, image: 'a:1'}", "db: {postgres: {}}"
	strangers := map[string]endpoint{
		"unlabelled": {namespace: "ns"},
		"runner":     {namespace: "ns", labels: labels.Set{"app.kubernetes.io/name": "tf-runner"}},
		"impostor":   {namespace: "ns", labels: labels.Set{"app.kubernetes.io/name": "tf-runner", claim.LabelClaim: "impostor"}},
	}
	for name, tc := range map[string]struct {
		spec, more string
		want       map[string][]string
	}{
		"Nothing":     {spec: "app: {image: 'a:1', port: 80}, workers: {" + worker + "}, jobs: {m: {when: BeforeRollout}}, infra: {" + db + "}", want: map[string][]string{}},
		"ARoutesURL":  {spec: "app: {image: 'a:1', port: 80, routes: {r: {host: a.example.com}}}, workers: {w: {env: {A: $(app.routes.r.url)}}}", want: map[string][]string{"app:80": {"ingress"}}},
		"EscapedText": {spec: "app: {image: 'a:1', env: {A: $$(workers.cart.host)}}, workers: {" + worker + "}", want: map[string][]string{}},
		"NoPort":      {spec: "app: {image: 'a:1', dependsOn: [workers.w]}, workers: {w: {}}", want: map[string][]string{}},
		"Overridden": {
			spec: "app: {image: 'a:1', env: {A: $(workers.cart.host), B: $(infra.db.host)}}, workers: {" + worker + ", w: {env: {A: x, B: x}}, heir: {}}, infra: {" + db + "}",
			want: map[string][]string{"workers.cart:70": {"app", "workers.heir"}, "infra.db:5432": {"app", "workers.heir"}},
		},
		"FileAndSidecar": {
			spec: "app: {image: 'a:1', files: {/a: $(workers.cart.address)}}, workers: {" + worker + ", w: {inherit: false, image: 'a:1', sidecars: {s: {args: [$(workers.cart.host)]}}}}",
			want: map[string][]string{"workers.cart:70": {"app", "workers.w"}},
		},
		"EnvironmentsDefault": {
			spec: "workers: {" + worker + "}, jobs: {j: {image: 'a:1', when: Once}}", more: `environments: e: defaults: jobs: env: A: "$(workers.cart.host)"`,
			want: map[string][]string{"workers.cart:70": {"jobs.j"}},
		},
		"DependsOn": {
			spec: "app: {image: 'a:1', dependsOn: [workers.cart]}, workers: {cart: {port: 70, image: 'b:1', inherit: false}}, jobs: {m: {when: BeforeRollout}}",
			want: map[string][]string{"workers.cart:70": {"app", "jobs.m"}},
		},
		"Verify": {spec: "app: {image: 'a:1', port: 80}, jobs: {v: {when: Verify}, a: {when: AfterRollout}}", want: map[string][]string{"app:80": {"jobs.v"}}},
		"Shared": {
			spec: "infra: {db: {postgres: {}, shareWith: [neighbour]}, files: {bucket: {}, shareWith: [neighbour]}, own: {bucket: {}}}",
			want: map[string][]string{"infra.db:5432": {"neighbour"}, "infra.files:8333": {"neighbour"}},
		},
		"Module": {
			spec: "infra: {" + db + ", roles: {module: {source: modules, path: roles}, inputs: {host: $(infra.db.host)}}}",
			want: map[string][]string{"infra.db:5432": {"runner"}},
		},
		"Manifests": {
			spec: "app: {image: 'a:1', port: 80}, manifests: {m: {sourceRef: {name: s}, substitute: {A: $(app.address)}}}", more: `environments: e: addOns: network: manifests: "Allow"`,
			want: map[string][]string{"app:80": {"runner", "unlabelled"}},
		},
		"OwnAnnotations": {
			spec: "app: {image: 'a:1', ports: {http: {port: 80}, admin: {port: 81}}, annotations: {prometheus.io/scrape: 'true', prometheus.io/port: '81'}}",
			want: map[string][]string{"app:81": {"prometheus"}},
		},
		"Others": {
			spec: "app: {image: 'a:1', port: 80}", more: `environments: e: addOns: network: settings: others: [{namespaceSelector: matchLabels: "kubernetes.io/metadata.name": "other"}]`,
			want: map[string][]string{"app:80": {"namesake"}},
		},
		"FromAPeer": {
			spec: "offloading: {}, app: {image: 'a:1', port: 80}, workers: {w: {placement: {strategy: Remote}, env: {A: $(app.host)}}}",
			more: `environments: e: addOns: network: settings: liqoPeers: [{ipBlock: cidr: "10.70.0.0/16"}]`, want: map[string][]string{"app:80": {"internet", "workers.w"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(isolatedNetwork + tc.more)
			w.Expect(w.reach(w.claimOf(tc.spec), strangers)).To(Equal(tc.want))
		})
	}
}

func TestPodsCannotLeaveTheirPolicies(t *testing.T) {
	w := newWorld(t)
	w.use(isolatedNetwork)
	w.Expect(w.apply("offloading: {}, app: {image: 'a:1', placement: {strategy: Remote}}")).To(And(beIn(claim.Invalid), say("spec.app.placement: lets pods run on a peer")))
}
