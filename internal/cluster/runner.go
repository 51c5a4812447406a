package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// runnerService is the headless Service under which tofu-controller can look up a namespace's runners.
const runnerService = "tf-runner"

var (
	podKind = kind{"v1", "Pod"}

	errByAddress = errors.New("tofu-controller calls runners by their address, where no other pod can answer")
)

func runnerName(terraform string) string { return terraform + "-tf-runner" }

// alive reports whether a pod may still run something. One that is being deleted may, as its node can be cut off.
func alive(pod resource.Object) bool {
	return pod != nil && !slices.Contains([]string{"Failed", "Succeeded"}, pod.Text("status", "phase"))
}

// A lostRun is one whose runner pod is gone.
//
// tofu-controller calls a runner with no deadline, and waits for it to answer again. Until then it does nothing more
// for a Terraform object of that name, whatever is done to the object. The one way in from outside is to answer.
type lostRun struct {
	terraform resource.Object
	// ended is the pod, if it has ended and is still there.
	ended resource.Object
	// certificate names the Secret that a runner serves with.
	certificate string
}

// lostRun returns nil unless a node's run can be seen to be lost.
func (c *Client) lostRun(ctx context.Context, cl *Claim, n claim.NodeStatus) *lostRun {
	if owner, _ := cl.owner(n.ID); owner != "" || kindOf(n.Object) != terraformKind {
		return nil
	}
	terraform, err := c.get(ctx, terraformKind, cl.Namespace, n.Object.Name)
	if err != nil || !awaitsRunner(terraform) {
		return nil
	}
	pod, err := c.get(ctx, podKind, cl.Namespace, runnerName(n.Object.Name))
	if client.IgnoreNotFound(err) != nil || alive(pod) {
		return nil
	}
	// Each is named after the time at which it expires, so the last is in use. With none, no runner pod has run here.
	certificates, err := c.list(ctx, kind{"v1", "Secret"}, cl.Namespace, client.MatchingLabels{"infra.contrib.fluxcd.io/terraform": "true"})
	if err != nil || len(certificates) == 0 {
		return nil
	}
	return &lostRun{terraform: terraform, ended: pod, certificate: certificates[len(certificates)-1].Ref().Name}
}

// awaitsRunner reports whether tofu-controller says that it is at a step for which it has started a runner.
func awaitsRunner(terraform resource.Object) bool {
	ready := terraform.Condition("Ready")
	return ready.Text("status") == "Unknown" &&
		(ready.Text("reason") == "TerraformAppliedSucceed" || slices.Contains([]string{"Initializing", "Terraform Planning", "Applying"}, ready.Text("message")))
}

// endRun starts a pod under the lost runner's name. The call that waits reaches it and fails, since the pod knows
// nothing of the run. tofu-controller then reports the failure, deletes the pod, and goes on as after any other.
func (c *Client) endRun(ctx context.Context, run *lostRun) error {
	controller, err := c.tofuController(ctx)
	if err != nil {
		return err
	}
	if !controller.callsByName() {
		return errByAddress
	}
	pod, err := run.replacement(controller)
	if err != nil {
		return err
	}
	if run.ended != nil {
		err := c.api.Delete(ctx, &unstructured.Unstructured{Object: run.ended}, client.Preconditions{UID: new(types.UID(run.ended.UID()))})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return c.api.Create(ctx, pod, client.FieldOwner(fieldManager))
}

// replacement returns a runner that can answer, and cannot run Terraform: it has nowhere to write a module.
// It lacks the label with its certificate's name, so tofu-controller never takes it for a new run.
func (run *lostRun) replacement(controller tofuController) (*corev1.Pod, error) {
	// Long enough for the controller's slowest reconnection. It is met only if nothing was waiting.
	const seconds = 600
	var template struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Image        string                      `json:"image"`
			Resources    corev1.ResourceRequirements `json:"resources"`
			NodeSelector map[string]string           `json:"nodeSelector"`
			Affinity     *corev1.Affinity            `json:"affinity"`
			Tolerations  []corev1.Toleration         `json:"tolerations"`
		} `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(run.terraform.Map("spec", "runnerPodTemplate"), &template); err != nil {
		return nil, err
	}
	name, namespace := run.terraform.Ref().Name, namespaceOf(run.terraform)
	labels := map[string]string{"app.kubernetes.io/created-by": "tofu-controller", "app.kubernetes.io/name": "tf-runner"}
	maps.Copy(labels, template.Metadata.Labels)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: runnerName(name), Labels: labels,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: terraformKind.apiVersion, Kind: terraformKind.name, Name: name, UID: types.UID(run.terraform.UID())}},
		},
		Spec: corev1.PodSpec{
			Hostname: name, Subdomain: runnerService, ServiceAccountName: run.terraform.Text("spec", "serviceAccountName"),
			NodeSelector: template.Spec.NodeSelector, Affinity: template.Spec.Affinity, Tolerations: template.Spec.Tolerations,
			ActiveDeadlineSeconds: new(int64(seconds)), TerminationGracePeriodSeconds: new(int64(1)),
			Containers: []corev1.Container{{
				Name: "tf-runner", Image: cmp.Or(template.Spec.Image, controller.runnerImage()), Resources: template.Spec.Resources,
				Args: []string{"--tls-secret-name", run.certificate, "--grpc-port", cmp.Or(controller.flag("runner-grpc-port"), "30000")},
				Env:  []corev1.EnvVar{{Name: "POD_NAMESPACE", Value: namespace}},
				SecurityContext: &corev1.SecurityContext{
					ReadOnlyRootFilesystem: new(true), RunAsNonRoot: new(true), RunAsUser: new(int64(65532)), AllowPrivilegeEscalation: new(false),
					Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
			}},
		},
	}, nil
}

// staleLock returns the id of the lock on a node's state, unless its runner may still hold it.
// The lock is read first, so a runner that starts after the look at the pod has another.
func (c *Client) staleLock(ctx context.Context, cl *Claim, n claim.NodeStatus) (string, error) {
	terraform, err := c.get(ctx, terraformKind, cl.Namespace, n.Object.Name)
	if err != nil {
		return "", fmt.Errorf("cannot read the lock of %s: %w", n.ID, err)
	}
	name := runnerName(n.Object.Name)
	runner, err := c.get(ctx, podKind, cl.Namespace, name)
	if client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("cannot tell whether the runner of %s is alive, so its state stays locked: %w", n.ID, err)
	}
	if alive(runner) {
		return "", fmt.Errorf("the runner of %s is alive, so its state stays locked; try again once the pod %s has ended", n.ID, name)
	}
	lock := terraform.Text("status", "lock", "pending")
	if lock == terraform.Text("spec", "tfstate", "lockIdentifier") {
		return "", nil // To break a lock that is gone fails every run, so the next retry does without.
	}
	return lock, nil
}
