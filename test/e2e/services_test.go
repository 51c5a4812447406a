//go:build e2e

package e2e

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
)

var (
	ingressKind    = schema.FromAPIVersionAndKind("networking.k8s.io/v1", "Ingress")
	autoscalerKind = schema.FromAPIVersionAndKind("autoscaling/v2", "HorizontalPodAutoscaler")
	budgetKind     = schema.FromAPIVersionAndKind("policy/v1", "PodDisruptionBudget")
)

// expectMadeAfter checks that a node's Deployment or Job first appeared once that of another had finished or rolled out.
func expectMadeAfter(c *scenario.Claim, id, before string) {
	c.T.Helper()
	history := slices.DeleteFunc(c.History(scenario.Beginning), func(h scenario.Change) bool {
		return !h.Is(scenario.Deployment, "") && !h.Is(scenario.Job, "")
	})
	done := slices.IndexFunc(history, func(h scenario.Change) bool {
		return h.Object.Label(claim.LabelNode) == before && h.Object.Int("status", "succeeded")+h.Object.Int("status", "availableReplicas") > 0
	})
	made := slices.IndexFunc(history, func(h scenario.Change) bool { return h.Object.Label(claim.LabelNode) == id })
	c.Expect(done).To(SatisfyAll(BeNumerically(">=", 0), BeNumerically("<", made)), "%s must come after %s", id, before)
}

// expectTeardown deletes a claim, and checks that its workloads go before the database, and that before the network.
func expectTeardown(c *scenario.Claim, workloads ...string) {
	c.T.Helper()
	users, infra := nodeObjects(c, scenario.Deployment, workloads...), nodeObjects(c, scenario.Terraform, "infra.db", "infra.net")
	c.Delete(c.Object())
	for _, user := range users {
		expectGoneInOrder(c, user, infra[0], infra[1])
	}
	for _, kind := range []schema.GroupVersionKind{
		scenario.Terraform, scenario.Usage, scenario.Job, scenario.CronJob, scenario.Pod, scenario.Service,
		scenario.ConfigMap, scenario.ServiceAccount, ingressKind, autoscalerKind, budgetKind,
	} {
		c.Eventually(func() []string { return scenario.Names(c.Objects(kind, "")) }).Should(BeEmpty())
	}
	c.Expect(plane.Cloud.Exists(c.Cloud("infra.db"))).To(BeTrue(), "data is retained by default")
}

func TestShopAsWritten(t *testing.T) {
	c := newTenant(t, "example-shop").ClaimFile(scenario.Path("examples/shop/claim.yaml"))
	c.Settle()

	db := c.Outputs("infra.db")
	for _, id := range []string{"app", "workers.mail"} {
		expectMadeAfter(c, id, "jobs.migrate")
		env := c.Env(id)
		c.Expect(env).To(SatisfyAll(
			HaveKeyWithValue("LOG_LEVEL", "info"),
			HaveKeyWithValue("BUCKET", c.Outputs("infra.assets")["name"]),
			HaveKeyWithValue("QUEUE_URL", c.Outputs("infra.orders")["url"])))
		address, err := url.Parse(env["DATABASE_URL"])
		c.Expect(err).NotTo(HaveOccurred())
		c.Expect(address.User).To(Equal(url.UserPassword(db["username"], db["password"])))
		c.Expect(address.Host).To(Equal(db["host"] + ":" + db["port"]))
	}
	c.Expect(c.Objects(scenario.Pod, "app")).To(HaveLen(3))
	c.Expect(scenario.Names(c.Objects(scenario.Service, ""))).To(ConsistOf("shop"))
	c.Expect(c.One(scenario.CronJob, "jobs.report").Text("spec", "schedule")).To(Equal("0 6 * * *"))
	expectTeardown(c, "app", "workers.mail")
}

func TestFediverseAsWritten(t *testing.T) {
	c := newTenant(t, "example-social").ClaimFile(scenario.Path("examples/fediverse/claim.yaml"))

	// A new user forgets the Secret that the claim expects.
	c.AwaitStatus("the cause", func(s claim.Status) bool { return strings.Contains(s.Message, "Secret social-keys does not exist") })
	c.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: social-keys}, stringData: {secret-key-base: base, smtp-password: mail}}`)
	c.Settle()

	for _, id := range []string{"app", "workers.streaming", "workers.sidekiq"} {
		expectMadeAfter(c, id, "jobs.migrate")
		expectMadeAfter(c, "jobs.cleanup-schema", id)
		c.Expect(c.Env(id)).To(SatisfyAll(HaveKeyWithValue("SMTP_PASSWORD", "mail"), HaveKeyWithValue("S3_BUCKET", c.Outputs("infra.media")["name"])))
		account := c.Get(scenario.ServiceAccount, c.Template(id).Spec.ServiceAccountName)
		c.Expect(account.Annotation("eks.amazonaws.com/role-arn")).To(HavePrefix("arn:aws:iam:"))
	}
	c.Expect(c.EnvOf(c.Template("workers.sidekiq").Spec.InitContainers[0])).To(Equal(map[string]string{"DB_HOST": c.Outputs("infra.db")["host"]}))
	c.Expect(scenario.Names(c.List(ingressKind))).To(ConsistOf("social-web", "social-streaming-api"))
	c.Expect(c.List(ingressKind)).To(HaveEach(WithTransform(func(o resource.Object) []resource.Object { return o.List("spec", "tls") }, HaveLen(1))))
	c.Eventually(c.Objects).WithArguments(scenario.Pod, "app").Should(HaveLen(2), "the autoscaler's minimum")
	expectTeardown(c, "app", "workers.streaming", "workers.sidekiq")
}
