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
		c.Objects(scenario.ConfigMap, "jobs.migrate"), c.Objects(scenario.OCIRepository, ""), c.List(scenario.Terraform), c.List(scenario.Usage), c.List(scenario.AppWithInfra))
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
	c.Expect(runsOf(c, "jobs.migrate")).To(HaveLen(1))
	c.Expect(slices.DeleteFunc(c.History(mark), func(change scenario.Change) bool {
		// tofu-controller stores each plan by deleting the last, and a fuse comes and goes with its Usage.
		// The migration's variables and Usage go too, since its Job was not restored and does not run again.
		name := change.Object.Ref().Name
		fuse := strings.Contains(name+change.Object.Text("spec", "of", "resourceRef", "name"), "-fuse-")
		ofTheJob := strings.HasPrefix(name, "shop-migrate-job-env-") || change.Object.Text("spec", "by", "kind") == "Job"
		return change.Type != watch.Deleted || strings.HasPrefix(name, "tfplan-") || ofTheJob || fuse
	})).To(BeEmpty())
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
	// It cannot finish going without its source, which comes back with the claim.
	c.Eventually(c.List).WithArguments(scenario.Terraform).ShouldNot(ContainElement(Not(Satisfy(resource.Object.Terminating))))
	restore(c, self)
	c.Expect(c.Await(claim.Ready).Outputs).To(Equal(outputs))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))
}

func TestRestoreOfTheClaimBeforeItsState(t *testing.T) {
	c := newTenant(t, "restore-late").Claim("shop", oneBucket)
	c.Edit(`infra: {assets: {deletionPolicy: Delete}}`)
	outputs := c.Settle().Outputs
	state, bucket, self := c.List(scenario.Secret, client.HasLabels{"tfstate"})[0], c.One(scenario.Terraform, "infra.assets"), c.Object()
	lose(c)

	t.Log("With Delete, an old owner would have the garbage collector destroy the bucket.")
	bucket.Set("", "metadata", "resourceVersion")
	c.Expect(plane.Client.Create(t.Context(), scenario.Unstructured(bucket), client.DryRunAll)).To(MatchError(ContainSubstring("without metadata.ownerReferences")))

	restore(c, self)
	c.AwaitNode("infra.assets", claim.AwaitingApproval, "StateMissing")
	c.Reconcile()
	c.Expect(c.List(scenario.Terraform)).To(BeEmpty())

	restore(c, state)
	c.Expect(c.Settle().Outputs).To(Equal(outputs))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))
}

func TestRestoreOfAllButTheState(t *testing.T) {
	c := newTenant(t, "restore-none").Claim("shop", oneBucket)
	c.Settle()
	bucket, self := c.One(scenario.Terraform, "infra.assets"), c.Object()
	lose(c)

	delete(bucket.Map("metadata"), "ownerReferences")
	restore(c, bucket)
	restore(c, self)
	c.Expect(c.AwaitNode("infra.assets", claim.AwaitingApproval, claim.ReasonPlanPending).Message).To(ContainSubstring("creates everything again"))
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
	// In this order Crossplane sees the deletion, and forgets the claim's circuit breaker as a new cluster would.
	// An open one would drop the event of the claim's return.
	c.Delete(c.Object())
	c.Patch(c.Object(), `metadata: {finalizers: null}`)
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
