//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

func TestPromise6TeardownEnds(t *testing.T) {
	t.Parallel()
	for _, mode := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
		t.Run(string(mode), func(t *testing.T) {
			n := newTenant(t, "p6-"+strings.ToLower(string(mode)))
			plane.Kubelet.Steer(n.Namespace, kubelet.All(kubelet.SlowToTerminate))
			c := n.Claim("shop", appWithDatabase)
			c.Settle()
			expectInOrder(n,
				applied("infra.net", 1), changed(scenario.Terraform, "infra.db", 1),
				applied("infra.db", 1), changed(scenario.Deployment, "app", 1))
			self, pod, db, net := c.Object(), c.One(scenario.Pod, "app"), c.One(scenario.Terraform, "infra.db"), c.One(scenario.Terraform, "infra.net")

			t.Log("The database is refused to the garbage collector for as long as a pod remains.")
			c.Delete(self, client.PropagationPolicy(mode))
			c.Eventually(func() bool { return c.One(scenario.Pod, "app").Terminating() }).Should(BeTrue())
			c.Eventually(func() string { return c.One(scenario.Terraform, "infra.db").Annotation(deletionAttempt) }).ShouldNot(BeEmpty())
			plane.Kubelet.Steer(n.Namespace, nil)

			c.AwaitGone(self, net)
			expectInOrder(n, gone(pod), deleting(db), gone(db), deleting(net))
			c.Expect(c.Actions("infra.net", "infra.db")).To(HaveExactElements("create infra.net", "create infra.db", "destroy infra.db", "destroy infra.net"))
			awaitNoObjects(c)
		})
	}
}

// deletionAttempt is Crossplane's note on an object whose deletion a Usage has refused.
const deletionAttempt = "usage.crossplane.io/deletion-attempt-with-policy"

func TestTeardownKeepsInputsForTheDestroy(t *testing.T) {
	n := newTenant(t, "trap-inputs")
	n.PublishModules("testdata/modules")
	c := n.Claim("shop", `
infra:
  db: {postgres: {subnetIds: [a, b]}}
  grants:
    module: {source: modules, path: grants, variables: {subnet_ids: []}}
    inputs: {password: $(infra.db.password)}
    deletionPolicy: Delete`)
	c.Settle()
	grants, db, inputs := c.One(scenario.Terraform, "infra.grants"), c.One(scenario.Terraform, "infra.db"), c.One(scenario.Secret, "infra.grants")

	c.Delete(c.Object())
	c.AwaitGone(grants, inputs, db)
	expectInOrder(n, gone(grants), deleting(inputs))
	c.Expect(c.Actions("infra.db")).To(HaveExactElements("create infra.db"), "the default is Retain")
}

// usageOfTerraform waits until a claim has one Usage that keeps a Terraform object.
func usageOfTerraform(c *scenario.Claim) resource.Object {
	c.T.Helper()
	var found []resource.Object
	c.Eventually(func() []resource.Object {
		found = slices.DeleteFunc(c.Objects(scenario.Usage, ""), func(u resource.Object) bool { return u.Text("spec", "of", "kind") != scenario.Terraform.Kind })
		return found
	}).Should(HaveLen(1))
	return found[0]
}

func TestTeardownAfterAReversedEdge(t *testing.T) {
	c := newTenant(t, "trap-reverse").Claim("shop", `
infra:
  a: {bucket: {}, deletionPolicy: Delete, dependsOn: [infra.b]}
  b: {queue: {}, deletionPolicy: Delete}`)
	c.Settle()
	a, b, before := c.One(scenario.Terraform, "infra.a"), c.One(scenario.Terraform, "infra.b"), usageOfTerraform(c)

	c.Edit(`infra: {a: {dependsOn: null}, b: {dependsOn: [infra.a]}}`)
	c.AwaitGone(before)
	c.Expect(usageOfTerraform(c).Text("spec", "of", "resourceRef", "name")).To(Equal(a.Ref().Name))
	c.Settle()
	expectInOrder(c.Tenant, deleting(before), moment{"the reverse Usage is made", func(change scenario.Change) bool {
		return change.Is(scenario.Usage, "infra.b") && change.Object.Text("spec", "of", "resourceRef", "name") == a.Ref().Name
	}})

	c.Delete(c.Object())
	c.AwaitGone(a, b)
	c.Expect(c.Actions("infra.a", "infra.b")).To(HaveExactElements("create infra.b", "create infra.a", "destroy infra.b", "destroy infra.a"))
}

// A Usage that replays deletions would carry out the refused one as soon as the edge went.
func TestRefusedDeletionIsNotReplayed(t *testing.T) {
	c := newTenant(t, "trap-replay").Claim("shop", appWithBucket)
	c.Edit(`infra: {assets: {deletionPolicy: Delete}}`)
	c.Settle()
	bucket, usage := c.One(scenario.Terraform, "infra.assets"), c.One(scenario.Usage, "app")
	c.Expect(usage.Get("spec", "replayDeletion")).NotTo(Equal(true))
	c.Expect(plane.Client.Delete(t.Context(), scenario.Unstructured(bucket), client.DryRunAll)).To(MatchError(ContainSubstring("in-use")))

	c.Edit(`app: {env: null}`)
	c.AwaitGone(usage)
	c.Settle()
	c.Expect(c.History(scenario.Beginning)).NotTo(ContainElement(Satisfy(deleting(bucket).is)))
}
