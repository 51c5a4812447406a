//go:build e2e

package controlplane_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/controlplane"
)

const widget = `
apiVersion: test.purlin.dev/v1
kind: Widget
metadata: {name: w}
spec:
  objects:
    config: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {value: %s}}
    other: %s
`

func TestCrossplaneComposes(t *testing.T) {
	n := newTenant(t)
	const budget = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: budget}, spec: {minAvailable: 1}}`
	config := get(n, "config", &corev1.ConfigMap{})

	n.apply(widget, "one", budget)
	n.Eventually(config).Should(HaveField("Data", HaveKeyWithValue("value", "one")))
	n.Eventually(get(n, "budget", &policyv1.PodDisruptionBudget{})).Should(HaveField("Status.ObservedGeneration", BeEquivalentTo(1)))
	count, call := plane.Function.Calls(n.name, "w")
	n.Expect(count).To(BeNumerically(">", 0))
	n.Expect(call.Response.GetDesired().GetResources()).To(HaveKey("config"))

	plane.Function.Kill()
	n.apply(widget, "two", budget)
	n.Consistently(config).Should(HaveField("Data", HaveKeyWithValue("value", "one")))
	n.Expect(plane.Function.Start(t.Context())).To(Succeed())
	n.Eventually(config).Should(HaveField("Data", HaveKeyWithValue("value", "two")))
	n.Expect(plane.Logs()).To(HaveKeyWithValue("function", MatchRegexp(`(?s)serving widgets.*serving widgets`)))

	n.Expect(plane.Client.Delete(t.Context(), n.object("test.purlin.dev/v1", "Widget", "w"))).To(Succeed())
	n.awaitGone(n.object("v1", "ConfigMap", "config"))
}

func TestCrossplaneHasOnlyItsRights(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	crossplane, err := plane.ClientFor(controlplane.CrossplaneUser)
	n.Expect(err).NotTo(HaveOccurred())
	n.Expect(crossplane.List(t.Context(), &corev1.SecretList{})).To(Succeed(), "from its chart")
	n.Expect(crossplane.List(t.Context(), &policyv1.PodDisruptionBudgetList{})).To(Succeed(), "from the caller's ClusterRole")
	n.Expect(crossplane.List(t.Context(), &corev1.PodList{})).To(MatchError(ContainSubstring("forbidden")))

	// Where only that user may create the ConfigMap, composing it shows that the process is that user.
	n.apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: only-crossplane}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], resourceNames: [config], operations: [CREATE]}]
  validations: [{expression: "request.userInfo.username == '%s'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: only-crossplane}
spec:
  policyName: only-crossplane
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}`, controlplane.CrossplaneUser, n.name)
	n.Eventually(func() error {
		return plane.Client.Create(t.Context(), n.object("v1", "ConfigMap", "config"), client.DryRunAll)
	}).Should(MatchError(ContainSubstring("only-crossplane")))
	n.apply(widget, "one", `{apiVersion: v1, kind: Secret}`)
	n.Eventually(get(n, "config", &corev1.ConfigMap{})).Should(HaveField("Data", HaveKey("value")))
}

func TestUsageBlocksDeletion(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	n.apply(widget, "one", `{apiVersion: protection.crossplane.io/v1beta1, kind: Usage, metadata: {name: usage},
      spec: {reason: needed, of: {apiVersion: v1, kind: ConfigMap, resourceRef: {name: config}}}}`)
	n.Eventually(func() error {
		return plane.Client.Delete(t.Context(), n.object("v1", "ConfigMap", "config"), client.DryRunAll)
	}).Should(MatchError(ContainSubstring("in-use")))
}
