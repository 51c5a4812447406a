//go:build e2e

package node

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/site"
)

// The site ran the manual's commands when it started. This looks at what they made.
func TestInstalledAsTheManualSays(t *testing.T) {
	n := newTenant(t, "installed")
	n.Claim("first", `app: {image: "%s:1", port: 8080}`, server).Await(claim.Ready)

	var pods corev1.PodList
	n.Expect(cluster.Client.List(t.Context(), &pods, client.MatchingLabels{"pkg.crossplane.io/function": "function-purlin"})).To(Succeed())
	n.Expect(pods.Items).To(HaveLen(1))
	pod, container := pods.Items[0], pods.Items[0].Spec.Containers[0]
	n.Expect(container.Image).To(HavePrefix("registry.example.com/platform/function-purlin"))
	n.Expect(container.Resources.Requests).To(HaveLen(2))
	n.Expect(container.Resources.Limits).To(HaveKey(corev1.ResourceMemory))
	n.Expect(container.SecurityContext.ReadOnlyRootFilesystem).To(HaveValue(BeTrue()))
	n.Expect(pod.Status.ContainerStatuses[0].RestartCount).To(BeZero())

	restricted, err := cluster.Run(t.Context(), "kubectl label --dry-run=server namespace crossplane-system pod-security.kubernetes.io/enforce=restricted")
	n.Expect(restricted, err).To(And(ContainSubstring("(and 1 other pod)"), Not(ContainSubstring("function-purlin"))),
		"only Crossplane and its RBAC manager may fall short of the restricted level")

	metrics := "http://" + pod.Status.PodIP + ":" + pod.Annotations["prometheus.io/port"] + pod.Annotations["prometheus.io/path"]
	n.Expect(get(metrics)).To(ContainSubstring("purlin_"))

	granted := client.ObjectKey{Name: "crossplane:composite:" + claim.Plural + "." + claim.Group + ":aggregate-to-crossplane"}
	n.Expect(cluster.Client.Get(t.Context(), granted, &rbacv1.ClusterRole{})).To(Succeed(), "only the RBAC manager makes it")

	n.Expect(cluster.Run(t.Context(), "purlin check -n "+site.Namespace)).To(And(
		MatchRegexp(`ok +Kubernetes +v1\.34`), MatchRegexp(`ok +Crossplane +Crossplane v2\.4\.\d+ is running`), ContainSubstring(" 0 failed")))
}
