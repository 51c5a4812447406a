//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestAutoscalerIsNotFought(t *testing.T) {
	c := newTenant(t, "autoscaling").Claim("web", `app: {image: "web:1", replicas: 3, resources: {requests: {cpu: 100m}}}`)
	c.Await(claim.Ready)

	mark := c.Mark()
	c.Edit(`app: {replicas: null, autoscaling: {min: 2, max: 10}}`)
	c.Settle()
	c.Expect(deployments(c, mark)).To(BeEmpty(), "turning autoscaling on drops no pod")

	// The plane has no metrics, so the test scales as the autoscaler would on load.
	c.Expect(plane.Client.SubResource("scale").Patch(t.Context(), scenario.Unstructured(c.One(scenario.Deployment, "app")),
		client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":5}}`)), client.FieldOwner("kube-controller-manager"))).To(Succeed())
	c.Settle()
	c.Edit(`app: {image: "web:2"}`)
	c.Settle()

	// The real autoscaler enforces its bounds without metrics.
	c.Edit(`app: {autoscaling: {max: 4}}`)
	c.Eventually(func() []string { return deployments(c, mark) }).Should(ContainElement("web web:2 x4"))
	c.Settle()

	c.Edit(`app: {replicas: 6, autoscaling: null}`)
	c.Settle()
	c.Expect(deployments(c, mark)).To(HaveExactElements("web web:1 x5", "web web:2 x5", "web web:2 x4", "web web:2 x6"))
}

func TestFirstInstallStartsAtTheAutoscalersMinimum(t *testing.T) {
	c := newTenant(t, "autoscaling-new").Claim("web", `app: {image: "web:1", autoscaling: {min: 3, max: 5}, resources: {requests: {cpu: 100m}}}`)
	c.Settle()
	c.Expect(deployments(c, scenario.Beginning)).To(HaveExactElements("web web:1 x3"))
}
