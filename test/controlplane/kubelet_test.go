//go:build e2e

package controlplane_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

// podSpec passes the restricted level. The arguments are more fields for the pod and for its container.
func podSpec(pod, container string) string {
	return fmt.Sprintf(`{securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: c, image: app, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}, %s}], %s}`, container, pod)
}

const (
	deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec: {selector: {matchLabels: {app: app}}, template: {metadata: {labels: {app: app}}, spec: %s}}`
	job = `
apiVersion: batch/v1
kind: Job
metadata: {name: %s}
spec: {backoffLimit: 0, template: {spec: %s}}`
)

func (n *tenant) pods() ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := plane.Client.List(n.t.Context(), &pods, client.InNamespace(n.name))
	return pods.Items, err
}

func waitFor(reason string) types.GomegaMatcher {
	return ConsistOf(HaveField("Status.ContainerStatuses", ConsistOf(HaveField("State.Waiting", And(Not(BeNil()), HaveField("Reason", reason))))))
}

func TestDeploymentFollowsTheRule(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	app := get(n, "app", &appsv1.Deployment{})
	available := func(count int) types.GomegaMatcher {
		return HaveField("Status.AvailableReplicas", BeEquivalentTo(count))
	}

	n.apply(deployment, podSpec("", "env: [{name: A, valueFrom: {secretKeyRef: {name: env, key: a}}}]"))
	n.Eventually(n.pods).Should(waitFor("CreateContainerConfigError"))
	plane.Kubelet.Steer(n.name, kubelet.WithImage("app", kubelet.ImagePullBackOff))
	n.apply(`{apiVersion: v1, kind: Secret, metadata: {name: env}, stringData: {a: b}}`)
	n.Eventually(n.pods).Should(waitFor("ImagePullBackOff"))

	plane.Kubelet.Steer(n.name, nil)
	n.Eventually(app).Should(available(1))
	plane.Kubelet.Steer(n.name, kubelet.All(kubelet.Crash))
	n.Eventually(n.pods).Should(waitFor("CrashLoopBackOff"))
	n.Eventually(app).Should(available(0))

	plane.Kubelet.Steer(n.name, kubelet.All(kubelet.SlowToTerminate))
	n.Eventually(app).Should(available(1))
	n.Expect(plane.Client.Delete(t.Context(), n.object("apps/v1", "Deployment", "app"))).To(Succeed())
	terminating := ConsistOf(HaveField("DeletionTimestamp", Not(BeNil())))
	n.Eventually(n.pods).Should(terminating)
	n.Consistently(n.pods).Should(terminating)
	plane.Kubelet.Steer(n.name, nil)
	n.Eventually(n.pods).Should(BeEmpty())
}

func TestJobFollowsTheRule(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	ended := func(how batchv1.JobConditionType) types.GomegaMatcher {
		return HaveField("Status.Conditions", ContainElement(HaveField("Type", how)))
	}

	plane.Kubelet.Steer(n.name, kubelet.All(kubelet.JobKeepsRunning))
	n.apply(job, "bad", podSpec("restartPolicy: Never", ""))
	n.Eventually(n.pods).Should(ConsistOf(HaveField("Status.Phase", corev1.PodRunning)))
	plane.Kubelet.Steer(n.name, kubelet.All(kubelet.JobFails))
	n.Eventually(get(n, "bad", &batchv1.Job{})).Should(ended(batchv1.JobFailed))

	pods, err := n.pods()
	n.Expect(err).NotTo(HaveOccurred())
	logs := kubernetes.NewForConfigOrDie(plane.RESTConfig).CoreV1().Pods(n.name).GetLogs(pods[0].Name, &corev1.PodLogOptions{})
	n.Expect(logs.DoRaw(t.Context())).To(ContainSubstring(kubelet.FailureMessage))

	plane.Kubelet.Steer(n.name, nil)
	n.apply(job, "good", podSpec("restartPolicy: Never", ""))
	n.Eventually(get(n, "good", &batchv1.Job{})).Should(ended(batchv1.JobComplete))
}

func TestVirtualNodeNeedsAToleration(t *testing.T) {
	t.Parallel()
	n := newTenant(t)
	n.Expect(plane.Kubelet.AddVirtualNode(t.Context(), "europe", map[string]string{"region": "eu"})).To(Succeed())

	n.apply(deployment, podSpec("nodeSelector: {region: eu}", ""))
	n.Eventually(n.pods).Should(ConsistOf(HaveField("Status.Conditions", ConsistOf(HaveField("Message", ContainSubstring("untolerated taint"))))))
	n.apply(deployment, podSpec("nodeSelector: {region: eu}, tolerations: [{key: virtual-node.liqo.io/not-allowed, operator: Exists}]", ""))
	n.Eventually(n.pods).Should(ConsistOf(And(HaveField("Spec.NodeName", "europe"), HaveField("Status.Phase", corev1.PodRunning))))
}
