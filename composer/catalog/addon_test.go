package catalog_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
)

func addOn(body string) string { return "environments: e: addOns: a: {" + body + "}" }

func TestAMistakeInAnAddOnHasItsPlace(t *testing.T) {
	const (
		configs  = `kinds: [{apiVersion: "v1", kind: "ConfigMap"}], `
		policies = `kinds: [{apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy"}], `
		config   = `apiVersion: "v1", kind: "ConfigMap", metadata: name: "c"`
		network  = "environments: e: addOns: a: std.#NetworkPolicies & "
	)
	expectBadCatalogs(t, map[string]struct{ body, want string }{
		"MisspeltField":    {addOn(`sidecar: s: image: "s:1"`), `did you mean "sidecars"?`},
		"UnderACondition":  {addOn(`#workload: _, if #workload.section == "jobs" {lables: a: "b"}`), "lables"},
		"MisspeltSidecar":  {addOn(`sidecars: s: {image: "s:1", comand: ["s"]}`), `addOns.a.sidecars.s: does not fit Kubernetes' schema: unknown field "comand"`},
		"NoImage":          {addOn(`sidecars: s: args: ["s"]`), "needs an image"},
		"SidecarThatEnds":  {addOn(`sidecars: s: {image: "s:1", restartPolicy: "Never"}`), "remove restartPolicy"},
		"AClaimsVolume":    {addOn(`sidecars: s: {image: "s:1", volumeMounts: [{name: "data", mountPath: "/d"}]}`), "none of the add-on's volumes"},
		"RelativeMount":    {addOn(`volumes: v: emptyDir: {}, mounts: v: "logs"`), "must start with a slash"},
		"MisspeltVolume":   {addOn(`volumes: v: emptydir: {}`), `unknown field "emptydir"`},
		"MisspeltAffinity": {addOn(`podSpec: affinity: nodeAfinity: {}`), `unknown field "affinity.nodeAfinity"`},
		"OtherPodField":    {addOn(`podSpec: hostNetwork: true`), "hostNetwork"},
		"PurlinsLabel":     {addOn(`labels: "platform.purlin.dev/node": "app"`), "is for Purlin to set"},
		"BadLabel":         {addOn(`labels: team: "a b"`), "a valid label"},
		"Reference":        {addOn(`env: A: "$(infra.db.host)"`), "write $$(infra.db.host) to keep it as text"},
		"ObjectsReference": {addOn(configs + `objects: c: manifest: {data: a: "$(infra.db.host)", ` + config + `}`), "before any node that it could name"},
		"UnlistedKind":     {addOn(`objects: c: manifest: {` + config + `}`), "which the add-on's kinds do not list"},
		"ClusterScoped":    {addOn(`kinds: [{apiVersion: "v1", kind: "Namespace"}]`), "Namespace is cluster-scoped"},
		"MisspeltPolicy": {
			addOn(policies + `objects: p: manifest: {apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: name: "p", spec: ingress: [{form: []}]}`),
			`unknown field "spec.ingress[0].form"`,
		},
		"MissingSetting":  {network + "{settings: metrics: []}", "settings.routes"},
		"MisspeltSetting": {network + "{settings: {metrics: [], routes: [], other: []}}", "settings.other: field not allowed"},
		"MisspeltPeer":    {network + "{settings: {metrics: [], routes: [{namespaceSelecter: {}}]}}", "namespaceSelecter"},
	})
}

func TestAnAddOnsKindsAreTheCatalogs(t *testing.T) {
	g := NewWithT(t)
	c, err := catalog.Load(catalog.Files{"catalog.cue": preamble + addOn(`kinds: [{apiVersion: "autoscaling.k8s.io/v1", kind: "VerticalPodAutoscaler"}]`)})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.Kinds()).To(ContainElement(HaveField("Kind", "VerticalPodAutoscaler")))
}
