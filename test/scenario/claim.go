package scenario

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A Claim is an AppWithInfra in a tenant's namespace.
type Claim struct {
	*Tenant
	Name string
}

// Claim applies a claim. Its spec is YAML, formatted with the arguments.
func (n *Tenant) Claim(name, spec string, args ...any) *Claim {
	n.T.Helper()
	n.Apply(`{apiVersion: %s, kind: %s, metadata: {name: %q}, spec: %s}`, claim.APIVersion, claim.Kind, name, n.inline(spec, args))
	return &Claim{Tenant: n, Name: name}
}

// ClaimFile applies a file that holds one claim, in this namespace whichever it names.
func (n *Tenant) ClaimFile(path string) *Claim {
	n.T.Helper()
	text, err := os.ReadFile(path)
	n.Expect(err).NotTo(HaveOccurred())
	var o resource.Object
	n.Expect(yaml.Unmarshal(text, &o)).To(Succeed())
	o.Set(n.Namespace, "metadata", "namespace")
	text, err = yaml.Marshal(o)
	n.Expect(err).NotTo(HaveOccurred())
	n.Apply("%s", text)
	return &Claim{Tenant: n, Name: o.Ref().Name}
}

// inline returns YAML as JSON, which can stand anywhere in other YAML.
func (n *Tenant) inline(format string, args []any) []byte {
	n.T.Helper()
	text, err := yaml.YAMLToJSONStrict([]byte(sprintf(format, args)))
	n.Expect(err).NotTo(HaveOccurred())
	return text
}

// Edit changes the spec by a merge patch, in which null removes a field.
func (c *Claim) Edit(patch string, args ...any) {
	c.T.Helper()
	c.Patch(c.Object(), `spec: %s`, c.inline(patch, args))
}

// Annotate sets an annotation, such as claim.AnnotationRetry.
func (c *Claim) Annotate(key, value string) {
	c.T.Helper()
	c.Patch(c.Object(), `metadata: {annotations: {%q: %q}}`, key, value)
}

// Remove deletes the claim and waits until it is gone. Till then, a reconcile that began before the deletion can apply
// the claim's objects again. Crossplane lifts its finalizer in a later one, and a claim's reconciles never overlap.
func (c *Claim) Remove() {
	c.T.Helper()
	self := c.Object()
	c.Delete(self)
	c.AwaitGone(self)
}

// Approve waits until a node asks for approval, approves it, and returns what was asked.
func (c *Claim) Approve(id string) claim.NodeStatus {
	c.T.Helper()
	given := strings.FieldsFunc(c.Object().Annotation(claim.AnnotationApprove), func(r rune) bool { return r == ',' })
	node := c.AwaitStatus(id+" to ask for a new approval", func(s claim.Status) bool {
		return s.Node(id).Approval != "" && !slices.Contains(given, s.Node(id).Approval)
	}).Node(id)
	c.Annotate(claim.AnnotationApprove, strings.Join(append(given, node.Approval), ","))
	return node
}

// Object returns the claim as it is now, or nil if it is gone.
func (c *Claim) Object() resource.Object {
	c.T.Helper()
	return c.Get(AppWithInfra, c.Name)
}

// Status returns the status as it is now, which may be that of an earlier generation.
func (c *Claim) Status() claim.Status {
	c.T.Helper()
	return claim.StatusOf(c.Object())
}

// Await waits for a phase at the current generation.
func (c *Claim) Await(phase claim.Phase) claim.Status {
	c.T.Helper()
	return c.AwaitStatus("phase "+string(phase), func(s claim.Status) bool { return s.Phase == phase })
}

// AwaitNode waits for a node's phase at the current generation, and for its reason unless that is empty.
func (c *Claim) AwaitNode(id string, phase claim.Phase, reason string) claim.NodeStatus {
	c.T.Helper()
	return c.AwaitStatus(fmt.Sprint(id, " to be ", phase, " ", reason), func(s claim.Status) bool {
		return s.Node(id).Phase == phase && (reason == "" || s.Node(id).Reason == reason)
	}).Node(id)
}

// AwaitStatus waits for a status, at the current generation, that satisfies ok.
func (c *Claim) AwaitStatus(what string, ok func(claim.Status) bool) claim.Status {
	c.T.Helper()
	var status claim.Status
	c.Eventually(c.onChange(AppWithInfra, func() bool {
		o := c.Object()
		status = claim.StatusOf(o)
		return o != nil && status.ObservedGeneration == o.Generation() && ok(status)
	})).Should(BeTrue(), func() string {
		return fmt.Sprintf("%s waited for %s, and is %s: %s", c.Name, what, status.Phase, status.Message)
	})
	return status
}

// AwaitCondition waits for a condition's status. Crossplane writes conditions after the rest of a status.
func (c *Claim) AwaitCondition(conditionType, status string, why ...any) {
	c.T.Helper()
	c.Eventually(func() resource.Object { return c.Object().Condition(conditionType) }).Should(HaveKeyWithValue("status", status), why...)
}

// Reconcile returns once Crossplane has reconciled the claim from start to end twice more: once to act on what is
// there now, and once on the result. Whatever it has not done by then, it has decided not to do.
func (c *Claim) Reconcile() {
	c.T.Helper()
	// A claim's reconciles never overlap, so the start of the third is the end of the second.
	for range 3 {
		const key = "test.purlin.dev/reconcile"
		token := rand.Text()
		c.Annotate(key, token)
		c.Eventually(func() string {
			_, call := c.Plane.Function.Calls(c.Namespace, c.Name)
			return resource.Object(call.Request.GetObserved().GetComposite().GetResource().AsMap()).Annotation(key)
		}).WithPolling(100*time.Millisecond).Should(Equal(token), "Crossplane does not reconcile %s", c.Name)
	}
}

// Settle waits until the claim is Ready and has tidied up: its Terraform objects are at rest, and a reconcile changes
// none of its objects or Usages.
func (c *Claim) Settle() claim.Status {
	c.T.Helper()
	c.Eventually(func() []Change {
		c.AwaitStatus("all to be ready or gone", func(s claim.Status) bool { return s.Phase == claim.Ready && len(s.Removing) == 0 })
		c.AwaitRest("")
		mark := c.Mark()
		c.Reconcile()
		return slices.DeleteFunc(c.History(mark), func(change Change) bool {
			return change.Object.Label(claim.LabelClaim) != c.Name || change.Is(Pod, "")
		})
	}).Should(BeEmpty())
	return c.Await(claim.Ready)
}
