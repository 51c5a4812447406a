package scenario

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Objects returns the objects of a kind that belong to a node, or to any of the claim's if id is empty.
func (c *Claim) Objects(kind schema.GroupVersionKind, id string) []resource.Object {
	c.T.Helper()
	labels := client.MatchingLabels{claim.LabelClaim: c.Name}
	if id != "" {
		labels[claim.LabelNode] = id
	}
	return c.List(kind, labels)
}

// One waits until a node has exactly one object of a kind, and returns it.
func (c *Claim) One(kind schema.GroupVersionKind, id string) resource.Object {
	c.T.Helper()
	var objects []resource.Object
	c.Eventually(func() []string { objects = c.Objects(kind, id); return Names(objects) }).Should(HaveLen(1), "%s of %s", kind.Kind, id)
	return objects[0]
}

// Template returns the pod template of a workload's Deployment.
func (c *Claim) Template(id string) corev1.PodTemplateSpec {
	c.T.Helper()
	return As[appsv1.Deployment](c.One(Deployment, id)).Spec.Template
}

// Image returns the image in a workload's Deployment.
func (c *Claim) Image(id string) string {
	c.T.Helper()
	return c.Template(id).Spec.Containers[0].Image
}

// Env returns the environment that a workload's next pod would get.
func (c *Claim) Env(id string) map[string]string {
	c.T.Helper()
	return c.EnvOf(c.Template(id).Spec.Containers[0])
}

// EnvOf returns a container's environment, with the values that it takes from Secrets.
func (n *Tenant) EnvOf(container corev1.Container) map[string]string {
	n.T.Helper()
	env := map[string]string{}
	for _, from := range container.EnvFrom {
		if from.SecretRef != nil {
			for key, value := range n.SecretData(from.SecretRef.Name) {
				env[from.Prefix+key] = value
			}
		}
	}
	for _, v := range container.Env {
		if env[v.Name] = v.Value; v.ValueFrom != nil && v.ValueFrom.SecretKeyRef != nil {
			env[v.Name] = n.SecretData(v.ValueFrom.SecretKeyRef.Name)[v.ValueFrom.SecretKeyRef.Key]
		}
	}
	return env
}

// SecretData returns the values of a Secret that must exist.
func (n *Tenant) SecretData(name string) map[string]string {
	n.T.Helper()
	secret := n.Get(Secret, name)
	n.Expect(secret).NotTo(BeNil(), "there is no Secret %s", name)
	data := map[string]string{}
	for key := range secret.Map("data") {
		data[key], _ = secret.SecretValue(key)
	}
	return data
}

// Outputs returns what a Terraform node's module put out, by the module's names.
func (c *Claim) Outputs(id string) map[string]string {
	c.T.Helper()
	return c.SecretData(c.One(Terraform, id).Text("spec", "writeOutputsToSecret", "name"))
}

// AwaitRest waits until a node's Terraform object, or each of the claim's if id is empty, has nothing to apply and has
// made the empty plan that follows an apply. A node is Ready before that.
func (c *Claim) AwaitRest(id string) {
	c.T.Helper()
	c.Eventually(c.onChange(Terraform, func() bool {
		return !slices.ContainsFunc(c.Objects(Terraform, id), func(o resource.Object) bool {
			// That plan makes the object ready, and a moment later its outputs are written again.
			writing := o.Get("spec", "writeOutputsToSecret") != nil && o.Condition("Ready").Text("reason") == "TerraformPlannedNoChanges"
			return writing || o.Text("spec", "approvePlan") == "auto" || o.Text("status", "plan", "pending") != "" ||
				o.Int("status", "observedGeneration") != o.Generation() || o.Condition("Ready").Text("status") != "True"
		})
	})).Should(BeTrue(), "a Terraform object of %s does not come to rest", c.Name)
}

// CheckDrift has tofu-controller run a node's periodic check now, and waits for its end. That leaves any drift as a
// pending plan, which Settle waits to see applied.
func (c *Claim) CheckDrift(id string) {
	c.T.Helper()
	o := Unstructured(c.One(Terraform, id))
	c.Expect(c.Plane.RequestReconcile(c.T.Context(), o)).To(Succeed())
	c.Eventually(func() string { return c.One(Terraform, id).Text("status", "lastHandledReconcileAt") }).
		Should(Equal(o.GetAnnotations()["reconcile.fluxcd.io/requestedAt"]))
}

// Cloud returns the selector by which standin.Cloud knows a node's resource.
func (c *Claim) Cloud(id string) string {
	return c.Namespace + "-" + c.Name + "-" + strings.TrimPrefix(id, "infra.")
}

// Block makes a node's applies and destroys wait until Release, or the end of the test.
func (c *Claim) Block(id string) {
	c.T.Helper()
	c.steer(id, c.Plane.Cloud.BlockApplies(c.Cloud(id)), c.Plane.Cloud.BlockDestroys(c.Cloud(id)))
}

// AwaitBlocked waits until a node's apply or destroy has run into Block.
func (c *Claim) AwaitBlocked(id string) {
	c.T.Helper()
	c.Eventually(c.Plane.Cloud.Blocked).WithArguments(c.Cloud(id)).Should(BeTrue(), "%s is not running", id)
}

// Break makes a node's applies and destroys fail with a message until Release.
func (c *Claim) Break(id, message string) {
	c.T.Helper()
	c.steer(id, c.Plane.Cloud.FailApplies(c.Cloud(id), message), c.Plane.Cloud.FailDestroys(c.Cloud(id), message))
}

// Release ends Block and Break.
func (c *Claim) Release(id string) {
	c.T.Helper()
	c.Expect(c.Plane.Cloud.Release(c.Cloud(id))).To(Succeed())
}

func (c *Claim) steer(id string, errs ...error) {
	c.T.Helper()
	c.T.Cleanup(func() { c.Release(id) })
	c.Expect(errs).To(HaveEach(Succeed()))
}

// Actions returns what has been done to the nodes' cloud resources, oldest first, each as "create infra.db".
func (c *Claim) Actions(ids ...string) []string {
	c.T.Helper()
	events, err := c.Plane.Cloud.Events()
	c.Expect(err).NotTo(HaveOccurred())
	var actions []string
	for _, e := range events {
		if i := slices.IndexFunc(ids, func(id string) bool { return e.Of(c.Cloud(id)) }); i >= 0 {
			actions = append(actions, string(e.Action)+" "+ids[i])
		}
	}
	return actions
}
