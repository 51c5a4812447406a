//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/test/scenario"
)

var addOnsCatalog = catalog.Files{"catalog.cue": `package platform

import "purlin.dev/std"

std.#Catalog
workloads: std.workloads
environments: prod: addOns: network: std.#NetworkPolicies & {
	settings: routes: [{namespaceSelector: matchLabels: "kubernetes.io/metadata.name": "ingress"}]
	settings: metrics: []
}
environments: prod: addOns: logs: {
	#workload: _
	labels: "example.com/logs": "shipped"
	sidecars: shipper: {image: "shipper:1", envFrom: [{configMapRef: name: "$(object.config)"}]}
	podSpec: tolerations: [{key: "example.com/apps", operator: "Exists"}]
	kinds: [{apiVersion: "v1", kind: "ConfigMap"}, {apiVersion: "v1", kind: "PodTemplate"}]
	objects: config: {named: "Content", manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: #workload.name + "-shipper", data: TAG: #workload.id}}
	// Crossplane has no right to this kind but by the add-on.
	objects: debug: manifest: {
		apiVersion: "v1"
		kind:       "PodTemplate"
		metadata: name: #workload.claim + "-debug"
		template: spec: containers: [{name: "debug", image: "debug:1"}]
	}
}
`}

// Nothing here enforces a NetworkPolicy, so this shows only that the cluster takes them, and gives them up.
func TestAddOnsReachTheCluster(t *testing.T) {
	n := newTenant(t, "add-ons")
	c := n.Claim("web", `
crossplane: %s
app: {image: "web:1", port: 8080, env: {CART: $(workers.cart.address)}, routes: {web: {host: web.add-ons.example.com}}}
workers: {cart: {port: 7070}}
`, n.Offer(addOnsCatalog, "prod"))
	c.Await(claim.Ready)
	c.Expect(c.Get(schema.FromAPIVersionAndKind("v1", "PodTemplate"), "web-debug")).NotTo(BeNil())
	for _, id := range []string{"app", "workers.cart"} {
		pod := c.One(scenario.Pod, id)
		c.Expect(pod.Label("example.com/logs")).To(Equal("shipped"))
		c.Expect(pod.List("spec", "initContainers")).To(ConsistOf(And(HaveKeyWithValue("name", "shipper"), HaveKeyWithValue("restartPolicy", "Always"))))
	}

	callersOfCart := func() (callers []string) {
		for _, o := range c.Objects(networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"), graph.AddOnsID) {
			if spec := scenario.As[networkingv1.NetworkPolicy](o).Spec; spec.PodSelector.MatchLabels[claim.LabelNode] == "workers.cart" {
				for _, rule := range spec.Ingress {
					callers = append(callers, rule.From[0].PodSelector.MatchLabels[claim.LabelNode])
				}
			}
		}
		return callers
	}
	c.Expect(callersOfCart()).To(ConsistOf("workers.cart", "app"))
	c.Edit(`app: {env: {CART: none}}`)
	c.Eventually(callersOfCart).Should(ConsistOf("workers.cart"))
	c.Await(claim.Ready)
}
