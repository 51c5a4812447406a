//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/xrd"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestANamespaceIsRefusedUntilNothingWouldBeLost(t *testing.T) {
	n := newTenant(t, "doomed")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Namespace}}
	deletion := func() error { return plane.Client.Delete(t.Context(), namespace.DeepCopy(), client.DryRunAll) }
	refused := func(text string) OmegaMatcher { return MatchError(ContainSubstring(text)) }

	web := n.Claim("web", `app: {image: "web:1"}`)
	n.Eventually(deletion).Should(refused("has the claim web, which could not be torn down in it; first run kubectl delete appwithinfras --all -n doomed"))
	web.Remove()
	n.Eventually(deletion).Should(Succeed())

	t.Log("A teardown keeps its namespace. The state that it empties does not.")
	n.PublishModules("testdata/modules")
	c := n.Claim("shop", `infra: {b: {bucket: {}, deletionPolicy: Delete}}`)
	c.Settle()
	c.Block("infra.b")
	c.Delete(c.Object())
	c.AwaitBlocked("infra.b")
	n.Eventually(deletion).Should(Or(refused("which needs a runner in it to go"), refused("would be lost")))
	c.Release("infra.b")
	awaitNoObjects(c)
	for _, state := range n.List(scenario.Secret, client.HasLabels{"tfstate"}) {
		t.Logf("%s has %d characters", state.Ref(), len(state.Text("data", "tfstate")))
	}
	n.Eventually(deletion).Should(Succeed())

	t.Log("A retained volume or generated secret does.")
	for word, tc := range map[string]struct{ kind, entry string }{"pvc": {"PersistentVolumeClaim", "volume: {size: 1Gi}"}, "secret": {"Secret", "random: {}"}} {
		c = n.Claim(word, `infra: {data: {%s}}`, tc.entry)
		list := func() []resource.Object {
			return n.List(corev1.SchemeGroupVersion.WithKind(tc.kind), client.MatchingLabels{claim.LabelClaim: word})
		}
		n.Eventually(list).Should(HaveLen(1))
		kept := list()[0]
		c.Remove()
		n.Eventually(deletion).Should(refused("then run kubectl delete " + word + " " + kept.Ref().Name + " -n doomed"))
		n.Delete(kept)
		n.Eventually(deletion).Should(Succeed())
	}

	t.Log("A retained state does, be it as small as can be.")
	c = n.Claim("kept", `infra: {e: {module: {source: modules, path: echo, variables: {text: ""}}}}`)
	c.Settle()
	state := "tfstate-default-" + c.One(scenario.Terraform, "infra.e").Text("spec", "backendConfig", "secretSuffix")
	c.Delete(c.Object())
	awaitNoObjects(c)
	t.Logf("%s has %d characters", state, len(n.Get(scenario.Secret, state).Text("data", "tfstate")))
	n.Eventually(deletion).Should(refused("the Secret " + state + " would be lost, while its resources stay; see what it holds with purlin orphans -n doomed"))

	n.Delete(n.Get(scenario.Secret, state))
	n.Eventually(func() error { return plane.Client.Delete(t.Context(), namespace) }).Should(Succeed())
	n.Eventually(func() error { return plane.Client.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace) }).Should(Satisfy(apierrors.IsNotFound))
}

func TestATerraformObjectKeepsItsNamespace(t *testing.T) {
	n := newTenant(t, "doomed-runner")
	n.Apply(`
apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata: {name: left, labels: {%s: shop}}
spec: {interval: 1h, suspend: true, sourceRef: {kind: OCIRepository, name: none}}`, claim.LabelClaim)
	n.Eventually(func() error {
		return plane.Client.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Namespace}}, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("has the Terraform object left, which needs a runner in it to go")))
}

func TestTheDefinitionIsNotDeletedByAccident(t *testing.T) {
	n := newTenant(t, "definition")
	n.Apply(`
apiVersion: pkg.crossplane.io/v1
kind: Configuration
metadata: {name: configuration-purlin, annotations: {crossplane.io/paused: "true"}}
spec: {package: example.invalid/platform/configuration-purlin:v1.0.0}`)
	named := func(apiVersion, kind, name string) resource.Object {
		return resource.Object{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name}}
	}
	definition := named("apiextensions.crossplane.io/v2", "CompositeResourceDefinition", xrd.Name)
	guarded := []resource.Object{
		definition, named("apiextensions.k8s.io/v1", "CustomResourceDefinition", xrd.Name), named("pkg.crossplane.io/v1", "Configuration", "configuration-purlin"),
	}
	deletion := func(o resource.Object) error {
		return plane.Client.Delete(t.Context(), scenario.Unstructured(o), client.DryRunAll)
	}
	for _, o := range guarded {
		n.Eventually(deletion).WithArguments(o).Should(MatchError(ContainSubstring("kubectl annotate xrd "+xrd.Name+" platform.purlin.dev/uninstall=true")), "%s", o.Ref())
	}
	n.Patch(definition, `metadata: {annotations: {platform.purlin.dev/uninstall: "true"}}`)
	for _, o := range guarded {
		n.Eventually(deletion).WithArguments(o).Should(Succeed(), "%s", o.Ref())
	}
}

func TestAnEntryThatNeverPlannedJustGoes(t *testing.T) {
	n := newTenant(t, "never-planned")
	n.PublishModules("testdata/modules")
	const spec = `infra: {e: {module: {source: modules, path: echo, variables: {%s: hello}}, deletionPolicy: Delete}}`
	c := n.Claim("shop", spec, "txet")
	c.AwaitNode("infra.e", claim.Failed, "PlanFailed")
	broken := c.One(scenario.Terraform, "infra.e")
	c.Remove()
	c.AwaitGone(broken)

	c = n.Claim("shop", spec, "text")
	c.Settle()
	c.Expect(c.One(scenario.Terraform, "infra.e").Get("spec", "destroyResourcesOnDeletion")).To(BeTrue())
}
