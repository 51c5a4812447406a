//go:build e2e && liqo

package peers

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/modules/moto"
	"github.com/purlin-dev/purlin/test/scenario"
)

// mirror returns a filesystem mirror that holds Liqo's provider.
func mirror(n *scenario.Tenant) string {
	n.T.Helper()
	provider := os.Getenv("LIQO_PROVIDER_BIN")
	n.Expect(provider).To(And(HavePrefix("/"), BeARegularFile()), "set LIQO_PROVIDER_BIN to a build of terraform-provider-liqo v0.1.0")
	root := n.T.TempDir()
	dir := filepath.Join(root, "registry.opentofu.org", "liqotech", "liqo", "0.1.0", runtime.GOOS+"_"+runtime.GOARCH)
	n.Expect(os.MkdirAll(dir, 0o700)).To(Succeed())
	n.Expect(os.Symlink(provider, filepath.Join(dir, "terraform-provider-liqo_v0.1.0"))).To(Succeed())
	return root
}

func offloadModuleIsApplied(n *scenario.Tenant) {
	t := n.T
	remote := milan.open(n, "module-home")
	m := moto.Init(t, moto.Builtin("offload"), map[string]string{"HOME": t.TempDir(), "TF_CLI_CONFIG_FILE": moto.MirrorConfig(t, mirror(n))})
	phase := func() string { return n.Get(offloadingKind, "offloading").Text("status", "offloadingPhase") }

	vars := map[string]any{"namespace": n.Namespace, "kubeconfig_path": home.Kubeconfig}
	n.Expect(m.Apply(vars)).To(HaveKeyWithValue("namespace", n.Namespace))
	n.Eventually(phase).Should(Equal("Ready"))
	n.Expect(exists(remote)).To(BeTrue())
	n.Expect(m.Tofu.Plan(t.Context())).To(BeFalse(), "a second plan is empty")

	// An edit is refused, and changes nothing.
	first, edited := n.Get(offloadingKind, "offloading"), maps.Clone(vars)
	edited["cluster_selector_terms"] = []any{map[string]any{"match_expressions": []any{map[string]any{"key": region, "operator": "In", "values": []string{"europe"}}}}}
	m.Set(edited)
	n.Expect(m.Tofu.Apply(t.Context())).To(MatchError(ContainSubstring("cannot change an offloading")))
	n.Expect(n.Get(offloadingKind, "offloading").Generation()).To(Equal(first.Generation()))

	destroy := func(vars map[string]any) {
		m.Set(vars)
		n.Expect(m.Tofu.Destroy(t.Context())).To(Succeed())
		n.Eventually(n.Get).WithArguments(offloadingKind, "offloading").Should(BeNil())
		awaitNamespaceGone(remote)
	}
	destroy(vars)
	m.Apply(edited)
	n.Eventually(phase).Should(Equal("Ready"))
	n.Expect(n.Get(offloadingKind, "offloading").List("spec", "clusterSelector", "nodeSelectorTerms")).To(HaveLen(1))
	n.Expect(m.Tofu.Plan(t.Context())).To(BeFalse(), "a second plan is empty")
	destroy(edited)
}

var peeringCatalog = catalog.Files{"catalog.cue": `package platform

import "purlin.dev/std"

std.#Catalog
workloads: std.workloads
types: std.types
environments: edge: {types: ["peering"], values: std.environments.default.values}
`}

// TestPeering peers oslo through a claim, with the built-in module, and unpeers it by deleting the claim.
func TestPeering(t *testing.T) {
	t.Parallel()
	n := newTenant(t, "peering")
	oslo, err := startCluster(t.Context(), "oslo", "arctic")
	n.Expect(err).NotTo(HaveOccurred())
	n.Publish(controlplane.ModuleSource, scenario.Path("schemas/modules"))
	n.Expect(home.OfferProviders(mirror(n))).To(Succeed())

	// In a runner's pod, liqoctl would act as the ServiceAccount.
	local, err := clientcmd.LoadFromFile(home.Kubeconfig)
	n.Expect(err).NotTo(HaveOccurred())
	n.Expect(clientcmd.WriteToFile(*local, filepath.Join(home.Dir, "home", ".kube", "config"))).To(Succeed())
	kubeconfig, err := os.ReadFile(oslo.Kubeconfig)
	n.Expect(err).NotTo(HaveOccurred())
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: n.Namespace, Name: "oslo"}, Data: map[string][]byte{"kubeconfig": kubeconfig}}
	n.Expect(home.Client.Create(t.Context(), secret)).To(Succeed())

	remote := oslo.open(n, "peering-home")
	c := n.Claim("edge", `
crossplane: %s
infra: {oslo: {peering: {kubeconfigSecret: oslo, context: purlin, networking: false, wait: 3m}, deletionPolicy: Delete}}
offloading: {dependsOn: [infra.oslo], clusterSelector: {matchLabels: {%s: arctic}}}
placement: {strategy: Remote}
app: {image: %s/edge:3.1.0, port: 8080, replicas: 1}
`, n.Offer(peeringCatalog, "edge"), region, acme)
	c.Expect(c.Await(claim.Ready).Node("offloading").Message).To(Equal("offloading reaches oslo"))
	servedFrom(c, remote)
	c.Expect(remote.List(scenario.Secret)).To(BeEmpty())
	c.AwaitRest("")

	peering := c.One(scenario.Terraform, "infra.oslo")
	tearDown(c, remote)
	c.AwaitGone(peering)
	c.Eventually(c.Get).WithArguments(schema.FromAPIVersionAndKind("v1", "Node"), "oslo").Should(BeNil())
}
