//go:build e2e

package e2e

import (
	"slices"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

var kustomizationKind = kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind)

const fluxTenantRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: flux-tenant}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: flux-tenant}]
`

// expectGoneInOrder waits until the objects are gone, and checks that none began to go while an earlier one was there.
func expectGoneInOrder(c *scenario.Claim, objects ...resource.Object) {
	c.T.Helper()
	c.AwaitGone(objects...)
	history := c.History(scenario.Beginning)
	for i, o := range objects[1:] {
		gone := slices.IndexFunc(history, func(h scenario.Change) bool { return h.Object.UID() == objects[i].UID() && h.Type == watch.Deleted })
		going := slices.IndexFunc(history, func(h scenario.Change) bool {
			return h.Object.UID() == o.UID() && (h.Type == watch.Deleted || h.Object.Terminating())
		})
		c.Expect(gone).To(SatisfyAll(BeNumerically(">=", 0), BeNumerically("<", going)), "%s must be gone before %s goes", objects[i].Ref(), o.Ref())
	}
}

func TestKustomizationTakesPartInTheGraph(t *testing.T) {
	n := newTenant(t, "manifests")
	n.Watch(kustomizationKind)
	n.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: flux-tenant}}`)
	plane.Kubelet.Steer(n.Namespace, kubelet.All(kubelet.Unready))
	c := &scenario.Claim{Tenant: n, Name: "handbook"}
	c.Block("infra.pages")
	n.ClaimFile(scenario.Path("examples/manifests/claim.yaml"))
	nudge := func() {
		c.Expect(plane.RequestReconcile(t.Context(), scenario.Unstructured(c.One(kustomizationKind, "manifests.site")))).To(Succeed())
	}

	c.AwaitBlocked("infra.pages")
	c.Reconcile()
	c.Expect(c.List(kustomizationKind)).To(BeEmpty())
	c.Release("infra.pages")
	c.AwaitNode("manifests.site", claim.Failed, "SourceMissing")

	// Flux's own rights would do, so this failure shows whom it acts as.
	n.Publish("handbook", scenario.Path("examples/manifests"))
	c.Expect(c.AwaitNode("manifests.site", claim.Failed, "ApplyFailed").Message).To(ContainSubstring("system:serviceaccount:manifests:flux-tenant"))

	n.Apply(fluxTenantRights)
	nudge()
	c.Eventually(c.Get).WithArguments(scenario.Deployment, "site").ShouldNot(BeNil())
	site := c.Get(scenario.Deployment, "site")
	c.Expect(site.List("spec", "template", "spec", "containers")[0].List("env")[0]).To(HaveKeyWithValue("value", c.Outputs("infra.pages")["name"]))
	c.Reconcile()
	c.AwaitNode("workers.indexer", claim.Waiting, claim.ReasonBlocked)

	plane.Kubelet.Steer(n.Namespace, nil)
	c.Settle()

	// Flux drops Ready to Unknown on each run.
	mark := c.Mark()
	nudge()
	c.Eventually(func() bool {
		k := c.One(kustomizationKind, "manifests.site")
		return k.Text("status", "lastHandledReconcileAt") == k.Annotation("reconcile.fluxcd.io/requestedAt")
	}).Should(BeTrue())
	c.Reconcile()
	c.Expect(c.Statuses(mark)).To(HaveEach(HaveField("Phase", claim.Ready)))

	indexer, kustomization, bucket := c.One(scenario.Deployment, "workers.indexer"), c.One(kustomizationKind, "manifests.site"), c.One(scenario.Terraform, "infra.pages")
	c.Delete(c.Object())
	expectGoneInOrder(c, indexer, kustomization, bucket)
	expectGoneInOrder(c, indexer, site, bucket)
}

// nodeObjects returns the one object of a kind that each node has.
func nodeObjects(c *scenario.Claim, kind schema.GroupVersionKind, ids ...string) []resource.Object {
	c.T.Helper()
	var objects []resource.Object
	for _, id := range ids {
		objects = append(objects, c.One(kind, id))
	}
	return objects
}

func TestFluxLeavesWhatHoldsData(t *testing.T) {
	n := newTenant(t, "manifests-data")
	n.Watch(kustomizationKind)
	n.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: flux-tenant}}`)
	n.Apply(fluxTenantRights)
	n.Publish("data", scenario.Path("test/e2e/testdata/manifests"))
	volume := corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	const entry = `{sourceRef: {kind: OCIRepository, name: data}, substitute: {NAME: %s}%s}`
	const deletes = ", deletionPolicy: Delete"
	c := n.Claim("shop", "manifests: {kept: "+entry+", gone: "+entry+", turned: "+entry+"}", "kept", "", "gone", deletes, "turned", deletes)
	for _, name := range []string{"kept", "gone", "turned"} {
		c.Expect(plane.Client.Create(t.Context(), &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: n.Namespace + "-" + name},
			Spec: corev1.PersistentVolumeSpec{
				ClaimRef: &corev1.ObjectReference{Namespace: n.Namespace, Name: name}, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Capacity:               corev1.ResourceList{corev1.ResourceStorage: quantity.MustParse("1Gi")},
				PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "example.com", VolumeHandle: name}},
			},
		})).To(Succeed())
	}
	c.Settle()
	c.Edit(`manifests: {turned: {deletionPolicy: Retain}}`)
	c.Settle()
	set := appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	c.Expect(c.Get(set, "kept").Text("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")).To(Equal("Retain"))
	c.Eventually(func() string { return c.One(kustomizationKind, "manifests.turned").Text("spec", "deletionPolicy") }).Should(Equal("WaitForTermination"))

	c.Edit(`manifests: {turned: null}`)
	c.Settle()
	c.Delete(c.Object())
	c.Eventually(c.List).WithArguments(kustomizationKind).Should(BeEmpty())
	for name, stays := range map[string]bool{"kept": true, "turned": true, "gone": false} {
		c.Expect(c.Get(volume, name) != nil && !c.Get(volume, name).Terminating()).To(Equal(stays), name)
		c.Expect(c.Get(set, name)).To(BeNil(), name)
		c.Expect(c.Get(scenario.ConfigMap, name)).To(BeNil(), name)
		c.Expect(c.Get(scenario.ConfigMap, name+"-own")).NotTo(BeNil(), name)
	}
}
