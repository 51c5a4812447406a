//go:build e2e

package e2e

import (
	"compress/gzip"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
)

// These tests run the examples of tofu-controller's four GitOps models.

func TestAutomationExample(t *testing.T) {
	c := newTenant(t, "ex-automation").ClaimFile(scenario.Path("examples/automation/claim.yaml"))
	c.Settle()
	c.Expect(c.Env("app")).To(HaveKeyWithValue("QUEUE_URL", c.Outputs("infra.orders")["url"]))

	t.Log("Drift is undone with nobody asked.")
	c.Expect(plane.Cloud.Drift(c.Cloud("infra.orders"))).To(Succeed())
	c.CheckDrift("infra.orders")
	c.Settle()
	c.Expect(c.Actions("infra.orders")).To(HaveExactElements("create infra.orders", "update infra.orders"))
}

func TestHybridExample(t *testing.T) {
	n := newTenant(t, "ex-hybrid")
	n.PublishModules(scenario.Path("examples/hybrid/modules"))
	applyByHand(n, "cluster", "platform-cluster", `[{name: kubernetes_version, value: "1.33"}, {name: nodes, value: 3}]`)

	c := n.ClaimFile(scenario.Path("examples/hybrid/claim.yaml"))
	c.Expect(c.Approve("infra.nodes").Message).To(ContainSubstring("(0 to add, 1 to change, 0 to destroy), since it adopts an existing state"))
	c.Await(claim.Ready)
	c.Expect(inputsInState(n, "platform-cluster")).To(Equal(map[string]any{"control_plane": "1.33", "node_group": 5.0}))
}

func TestStateEnforcementExample(t *testing.T) {
	n := newTenant(t, "ex-enforce")
	n.PublishModules(scenario.Path("examples/state-enforcement/modules"))
	applyByHand(n, "dns", "shop-dns", `[{name: ttl, value: 60}]`)

	c := n.ClaimFile(scenario.Path("examples/state-enforcement/claim.yaml"))
	c.Expect(c.Await(claim.AwaitingApproval).Message).To(ContainSubstring("since it adopts an existing state"))
	c.Expect(inputsInState(n, "shop-dns")).To(HaveKeyWithValue("record", HaveKeyWithValue("ttl", 60.0)))
	c.Approve("infra.dns")
	c.Settle()
	c.Expect(inputsInState(n, "shop-dns")).To(HaveKeyWithValue("record", HaveKeyWithValue("ttl", 300.0)))

	t.Log("From then on, a change made by hand is undone.")
	applyByHand(n, "dns", "shop-dns", `[{name: ttl, value: 5}]`)
	c.CheckDrift("infra.dns")
	c.Settle()
	c.Expect(inputsInState(n, "shop-dns")).To(HaveKeyWithValue("record", HaveKeyWithValue("ttl", 300.0)))

	t.Log("No second claim can manage that state, and so destroy it.")
	twin := n.Claim("twin", `infra: {dns: {module: {source: modules, path: dns}, state: {key: shop-dns}, deletionPolicy: Delete}}`)
	twin.Expect(twin.AwaitNode("infra.dns", claim.Failed, "StateInUse").Message).To(ContainSubstring("of the claim " + c.Name))
	twin.Expect(twin.Objects(scenario.Terraform, "infra.dns")).To(BeEmpty())
}

func TestDriftDetectionExample(t *testing.T) {
	n := newTenant(t, "ex-drift")
	n.PublishModules(scenario.Path("examples/drift-detection/modules"))
	applyByHand(n, "cache", "shared-cache", `[{name: memory_gib, value: 4}]`)

	c := n.ClaimFile(scenario.Path("examples/drift-detection/claim.yaml"))
	c.Await(claim.Ready)
	c.Expect(c.Env("app")).To(HaveKeyWithValue("CACHE_HOST", "cache.example.com"))

	t.Log("Drift shows in the status, and is left alone.")
	applyByHand(n, "cache", "shared-cache", `[{name: memory_gib, value: 8}]`)
	c.CheckDrift("infra.cache")
	c.Expect(c.Await(claim.Degraded).Message).To(Equal("infra.cache has drifted: 0 to add, 1 to change, 0 to destroy"))

	t.Log("Observe never destroys.")
	c.Edit(`infra: {cache: {deletionPolicy: Delete}}`)
	c.Await(claim.Invalid)
	cache := c.One(scenario.Terraform, "infra.cache")
	c.Delete(c.Object())
	c.AwaitGone(cache)
	c.Expect(inputsInState(n, "shared-cache")).To(HaveKeyWithValue("cache", HaveKeyWithValue("memory_gib", 8.0)))
}

// applyByHand applies a module to a state with no claim, as its owner would, and leaves only the state behind.
func applyByHand(n *scenario.Tenant, module, state, vars string) {
	n.T.Helper()
	n.Apply(`
apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata: {name: by-hand}
spec:
  interval: 1h
  approvePlan: auto
  sourceRef: {kind: GitRepository, name: modules}
  path: ./%s
  backendConfig: {secretSuffix: %s, inClusterConfig: true}
  vars: %s`, module, state, vars)
	n.Eventually(func() string { return n.Get(scenario.Terraform, "by-hand").Condition("Ready").Text("status") }).Should(Equal("True"))
	o := n.Get(scenario.Terraform, "by-hand")
	n.Delete(o)
	n.AwaitGone(o)
}

// inputsInState returns the input of each terraform_data resource in a state, by its name.
func inputsInState(n *scenario.Tenant, key string) map[string]any {
	n.T.Helper()
	text, err := gzip.NewReader(strings.NewReader(n.SecretData("tfstate-default-" + key)["tfstate"]))
	n.Expect(err).NotTo(HaveOccurred())
	var state resource.Object
	n.Expect(json.NewDecoder(text).Decode(&state)).To(Succeed())
	inputs := map[string]any{}
	for _, r := range state.List("resources") {
		inputs[r.Text("name")] = r.List("instances")[0].Get("attributes", "input", "value")
	}
	return inputs
}
