package diff_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/preview/diff"
)

const store = `package c
import "purlin.dev/std"
std.#Catalog
environments: e: namespaces: ["*"]
workloads: std.workloads
types: store: {
	#params: {volumes: int, rule: *"true" | string}
	kinds: [{apiVersion: "v1", kind: "PersistentVolumeClaim"}]
	for i in [1, 2] if i <= #params.volumes {
		objects: "v\(i)": {role: "Main", health: healthy: #params.rule, manifest: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: "v\(i)"}}
	}
}`

func TestEffectsOnATypeOfObjects(t *testing.T) {
	c, err := catalog.Load(catalog.Files{"c.cue": store})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for name, tc := range map[string]struct{ policy, after, want, says string }{
		"AVolumeIsDeleted":  {"Delete", "store: {volumes: 1}", "changed destroy", "deletes PersistentVolumeClaim v2"},
		"OnceItIsApproved":  {"Delete", "store: {volumes: 1}, approval: Manual", "changed approve destroy", "which deletes PersistentVolumeClaim v2"},
		"NotWhileSuspended": {"Delete", "store: {volumes: 1}, suspend: true", "changed hold", "is suspended"},
		"AVolumeIsRetained": {"Retain", "store: {volumes: 1}", "changed retain", "keeps PersistentVolumeClaim v2"},
		"ARuleBreaks":       {"Retain", "store: {volumes: 2, rule: self.stauts.bound}", "refuse", "no such key: stauts"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			entry := func(fields string) specs {
				return specs{"a": "infra: {s: {deletionPolicy: " + tc.policy + ", " + fields + "}}"}
			}
			report, err := diff.Compare(readWith(g, c, entry("store: {volumes: 2}")), readWith(g, c, entry(tc.after)))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(outline(report)).To(ConsistOf(HaveSuffix(tc.want)))
			g.Expect(report.Claims[0].Nodes[0].Effects[0].Detail).To(ContainSubstring(tc.says))
		})
	}
}

func TestAnOutputThatATypeGivesRestartsItsUsers(t *testing.T) {
	g := NewWithT(t)
	c, err := catalog.Load(catalog.Files{"c.cue": store + "\ntypes: store: {#params: _, outputs: count: value: #params.volumes}"})
	g.Expect(err).NotTo(HaveOccurred())
	with := func(volumes string) specs {
		return specs{"a": "app: {image: a, env: {COUNT: $(infra.s.count)}}, infra: {s: {store: {volumes: " + volumes + "}}}"}
	}
	report, err := diff.Compare(readWith(g, c, with("1")), readWith(g, c, with("2")))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(outline(report)).To(Equal([]string{"a infra.s changed", "a app affected restart"}))
}

func TestANewNetworkPolicyShowsWhomItAdmits(t *testing.T) {
	g := NewWithT(t)
	c, err := catalog.Load(catalog.Files{"c.cue": store + "\nenvironments: e: addOns: network: std.#NetworkPolicies & {settings: {routes: [], metrics: []}}"})
	g.Expect(err).NotTo(HaveOccurred())
	calling := func(env string) specs {
		return specs{"a": "app: {image: a, env: {" + env + "}}, workers: {cart: {port: 7070}}"}
	}
	report, err := diff.Compare(readWith(g, c, calling("")), readWith(g, c, calling("CART: $(workers.cart.address)")))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Claims[0].Nodes[0].Objects).To(ContainElement(HaveField("Fields", And(
		ContainElement(HaveField("Path", `spec.podSelector.matchLabels["platform.purlin.dev/node"]`)),
		ContainElement(HaveField("Path", `spec.ingress[1].from[0].podSelector.matchLabels["platform.purlin.dev/node"]`)),
		Not(ContainElement(HaveField("Path", HavePrefix("metadata.")))),
	))))
}
