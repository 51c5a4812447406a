//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestRestoreWithNewUIDsAndNoStatus(t *testing.T) {
	c := newTenant(t, "restore").Claim("shop", appWithDatabase)
	c.Edit(`jobs: {migrate: {when: BeforeRollout}}`)
	c.Settle()
	template, env, uid := c.Template("app"), c.Env("app"), c.Object().UID()
	// This is the order of the restore: the claim comes last, so that it finds all that it had.
	backup := slices.Concat(c.List(scenario.Secret), c.Objects(scenario.ServiceAccount, ""), c.List(scenario.Deployment),
		c.List(scenario.Terraform), c.List(scenario.Usage), c.List(scenario.AppWithInfra))
	lose(c)

	mark := c.Mark()
	for _, o := range backup {
		delete(o.Map("metadata"), "ownerReferences")
		restore(c, o)
	}
	c.Settle()
	c.Expect(c.Object().UID()).NotTo(Equal(uid))
	c.Expect(c.Template("app")).To(Equal(template))
	c.Expect(c.Objects(scenario.ReplicaSet, "app")).To(HaveLen(1))
	c.Expect(c.Env("app")).To(Equal(env))
	c.Expect(c.History(mark)).NotTo(ContainElement(Satisfy(func(change scenario.Change) bool {
		// tofu-controller stores each plan by deleting the last.
		return change.Type == watch.Deleted && !strings.HasPrefix(change.Object.Ref().Name, "tfplan-")
	})))
	c.Expect(c.Actions("infra.net", "infra.db")).To(HaveExactElements("create infra.net", "create infra.db"))

	t.Log("The restored claim owns its objects again, and its teardown is in order.")
	net := c.One(scenario.Terraform, "infra.net")
	c.Delete(c.Object())
	c.AwaitGone(net)
	c.Expect(c.Actions("infra.net", "infra.db")[2:]).To(HaveExactElements("destroy infra.db", "destroy infra.net"))
}

// The garbage collector deletes a restored object whose owner's UID is gone. Retain, the default, makes that harmless.
func TestRestoreThatKeepsOldOwners(t *testing.T) {
	c := newTenant(t, "restore-owners").Claim("shop", oneBucket)
	outputs := c.Settle().Outputs
	secrets, bucket, self := c.List(scenario.Secret), c.One(scenario.Terraform, "infra.assets"), c.Object()
	lose(c)

	for _, o := range append(secrets, bucket) {
		restore(c, o)
	}
	c.Eventually(c.List).WithArguments(scenario.Terraform).Should(BeEmpty())
	restore(c, self)
	c.Expect(c.Await(claim.Ready).Outputs).To(Equal(outputs))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))
}

// lose removes a claim, its objects and every Secret, and leaves the cloud as it is, as the loss of a cluster would.
func lose(c *scenario.Claim) {
	c.T.Helper()
	c.Annotate("crossplane.io/paused", "true")
	c.Eventually(func() string { return c.Object().Condition("Synced").Text("reason") }).Should(Equal("ReconcilePaused"))
	for _, o := range c.List(scenario.Terraform) {
		c.Patch(o, `spec: {destroyResourcesOnDeletion: false}`)
	}
	c.Patch(c.Object(), `metadata: {finalizers: null}`)
	c.Delete(c.Object())
	awaitNoObjects(c)
	c.Expect(plane.Client.DeleteAllOf(c.T.Context(), &corev1.Secret{}, client.InNamespace(c.Namespace))).To(Succeed())
}

// restore creates an object from its backup, with a new UID and no status.
func restore(c *scenario.Claim, o resource.Object) {
	c.T.Helper()
	delete(o, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp"} {
		delete(o.Map("metadata"), field)
	}
	c.Expect(plane.Client.Create(c.T.Context(), scenario.Unstructured(o))).To(Succeed())
}
