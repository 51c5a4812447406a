//go:build e2e

package platform

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

var statefulSet = schema.FromAPIVersionAndKind("apps/v1", "StatefulSet")

const shop = `
app:
  image: example.com/shop:1.0.0
  env: {DATABASE: "$(infra.db.username)@$(infra.db.host):$(infra.db.port)/$(infra.db.database)", PASSWORD: $(infra.db.password)}
infra: {db: {postgres: {}}}`

// dev returns a tenant with a volume to claim, as the plane has no provisioner.
func dev(t *testing.T, namespace string) *scenario.Tenant {
	n := scenario.NewTenant(t, plane, namespace)
	n.Apply(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], csi: {driver: stand-in.example.com, volumeHandle: %[1]s}}`, namespace)
	return n
}

// The namespace enforces the restricted Pod Security level, so a ready pod has passed it.
func TestPostgresIsAPodInDev(t *testing.T) {
	t.Parallel()
	n := dev(t, "pod-dev")
	plane.Kubelet.Steer(n.Namespace, func(*corev1.Pod) kubelet.Behaviour { return kubelet.Unready })
	c := n.Claim("shop", shop)
	eventually(n, func() int { return len(n.List(scenario.Pod)) }).Should(Equal(1))
	c.Reconcile()
	n.Expect(c.Objects(scenario.Deployment, "app")).To(BeEmpty(), "the app must wait for the health rule")

	plane.Kubelet.Steer(n.Namespace, nil)
	c.Settle()
	host := c.One(scenario.Service, "infra.db").Ref().Name + ".pod-dev.svc"
	n.Expect(c.Env("app")).To(HaveKeyWithValue("DATABASE", "app@"+host+":5432/app"))
	n.Expect(n.List(scenario.Terraform)).To(BeEmpty())

	// In dev, deletionPolicy defaults to Delete.
	server, data := c.One(statefulSet, "infra.db"), c.One(scenario.VolumeClaim, "infra.db")
	c.Edit("{app: {env: null}, infra: null}")
	n.AwaitGone(server, data)
	c.Await(claim.Ready)
}

func TestPostgresPodIsRetained(t *testing.T) {
	t.Parallel()
	n := dev(t, "keep-dev")
	const retained = "infra: {db: {postgres: {}, deletionPolicy: Retain}}"
	c := n.Claim("shop", "app: {image: 'example.com/shop:1.0.0', dependsOn: [infra.db]}\n"+retained)
	c.Settle()
	data, app := c.One(scenario.VolumeClaim, "infra.db"), c.One(scenario.Deployment, "app")
	stays := func() {
		n.T.Helper()
		now := n.Get(scenario.VolumeClaim, data.Ref().Name)
		n.Expect(now.UID()).To(Equal(data.UID()))
		n.Expect(now.Terminating()).To(BeFalse())
	}

	c.Edit("{app: {dependsOn: null}, infra: null}")
	c.AwaitStatus("the removal is refused", func(s claim.Status) bool { return s.Node("infra.db").Reason != "" })
	c.Reconcile()
	stays()

	c.Edit(retained)
	c.Settle()
	gone := c.Object()
	n.Delete(gone)
	n.AwaitGone(gone, app)
	// The garbage collector has dealt with it once it has dropped the claim from its owners.
	eventually(n, func() int {
		return len(n.Get(scenario.VolumeClaim, data.Ref().Name).List("metadata", "ownerReferences"))
	}).Should(Equal(1))
	stays()

	again := n.Claim("shop", retained)
	again.Await(claim.Ready)
	n.Expect(again.One(scenario.VolumeClaim, "infra.db").UID()).To(Equal(data.UID()))
}

// Not prod, whose state is in S3. The module is the stand-in for RDS.
func TestPostgresIsAModuleElsewhere(t *testing.T) {
	t.Parallel()
	c := fromRegistry(scenario.NewTenant(t, plane, "rds-staging"), controlplane.ModuleSource).Claim("shop", shop)
	c.Await(claim.Ready)
	c.Expect(c.Env("app")).To(HaveKeyWithValue("DATABASE", HaveSuffix(".db.example.invalid:5432/app")))
	c.Expect(c.List(statefulSet)).To(BeEmpty())
}
