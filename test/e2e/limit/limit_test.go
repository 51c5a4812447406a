//go:build e2e

package limit

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/instant"
)

var plane *controlplane.Plane

func TestMain(m *testing.M) {
	plane = scenario.Start(controlplane.Config{WithoutTerraform: true, WithoutLiqo: true})
	os.Exit(scenario.Run(m, plane))
}

// The claim has as many nodes and as many objects as it may. Most nodes are CronJobs, which start no pod and
// cost the API server a fraction of what a Terraform object does.
const (
	// shared is how many buckets the migration needs, and through it the app and each CronJob.
	shared   = 5
	buckets  = shared + 1
	cronJobs = claim.MaxNodes - buckets - 2
	// direct is how many CronJobs need the last bucket too. It is what is left after each bucket's three objects, the
	// Deployment, the Job and its receipt, the CronJobs, and the Usages of the shared buckets.
	direct = claim.MaxObjects - 3*buckets - 3 - cronJobs - shared*(cronJobs+2)
)

func spec(version, direct int) string {
	var jobs, infra, needs strings.Builder
	for i := range buckets {
		fmt.Fprintf(&infra, "b%d: {bucket: {versioning: %t}},", i, version > 1)
	}
	for i := range shared {
		fmt.Fprintf(&needs, "infra.b%d,", i)
	}
	for i := range cronJobs {
		more := ""
		if i < direct {
			more = fmt.Sprintf("dependsOn: [infra.b%d]", shared)
		}
		fmt.Fprintf(&jobs, "c%d: {schedule: '0 0 29 2 *', %s},", i, more)
	}
	return fmt.Sprintf("{app: {image: 'shop:%d'}, jobs: {%s migrate: {when: BeforeRollout, dependsOn: [%s]}}, infra: {%s}}", version, &jobs, &needs, &infra)
}

var kinds = []schema.GroupVersionKind{scenario.Terraform, scenario.OCIRepository, scenario.Deployment, scenario.Job, scenario.ConfigMap, scenario.CronJob, scenario.Usage}

// versions returns the UID and generation of each of a claim's objects. They stay the same unless one is made, changed or deleted.
func versions(c *scenario.Claim) map[string]string {
	c.T.Helper()
	all := map[string]string{}
	for _, kind := range kinds {
		for _, o := range c.Objects(kind, "") {
			all[o.Ref().String()] = fmt.Sprint(o.UID(), " ", o.Generation(), " ", o.Terminating())
		}
	}
	return all
}

// awaitAllObjects waits until the claim is Ready, has dropped what it replaced, and has as many objects as it may.
func awaitAllObjects(c *scenario.Claim) {
	c.T.Helper()
	status := c.AwaitStatus("all to be ready or gone", func(s claim.Status) bool { return s.Phase == claim.Ready && len(s.Removing) == 0 })
	c.Expect(status.Nodes).To(HaveLen(claim.MaxNodes))
	c.Eventually(func() int { return len(c.Object().List("spec", "crossplane", "resourceRefs")) }).Should(Equal(claim.MaxObjects))
	c.Eventually(func() int { return len(versions(c)) }).WithPolling(5 * time.Second).Should(Equal(claim.MaxObjects))
}

func TestAClaimAtTheLimitRollsOutAndOnePastItIsRefused(t *testing.T) {
	NewWithT(t).Expect(instant.StartTerraform(t.Context(), plane)).To(Succeed())
	n := scenario.NewTenant(t, plane, "limit")
	n.SetDefaultEventuallyTimeout(20 * time.Minute) // One step here is the work of many tests.

	t.Log("The first install")
	c := n.Claim("shop", spec(1, direct))
	awaitAllObjects(c)

	t.Log("One more object")
	before := versions(c)
	n.Claim("shop", spec(2, direct+1))
	c.Expect(c.Await(claim.Invalid).Message).To(HavePrefix("nothing is changed: spec: makes %d objects, and the limit is %d", claim.MaxObjects+1, claim.MaxObjects))
	c.Expect(versions(c)).To(Equal(before))

	t.Log("A new image, and a change to every other node")
	n.Claim("shop", spec(2, direct))
	awaitAllObjects(c)
	after := versions(c)
	for _, node := range c.Status().Nodes {
		c.Expect(after[node.Object.String()]).NotTo(Equal(before[node.Object.String()]), "%s has not changed", node.ID)
	}
	c.Expect(c.Image("app")).To(Equal("shop:2"))

	t.Log("Deletion")
	c.Delete(c.Object())
	for _, kind := range kinds {
		c.Eventually(func() int { return len(c.List(kind, client.MatchingLabels{claim.LabelClaim: c.Name}, client.Limit(1))) }).
			WithPolling(2*time.Second).Should(BeZero(), "a %s is left", kind.Kind)
	}
}
