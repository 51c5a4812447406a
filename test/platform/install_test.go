//go:build e2e

package platform

import (
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/tools"
)

// The module travels as a user's would: pushed by purlin package, and fetched by Flux's own source-controller.
func TestImportedTypeRuns(t *testing.T) {
	t.Parallel()
	n := scenario.NewTenant(t, plane, "flow-staging")
	n.Apply("%s", read(n, packageDir, "tenants/flow-staging.yaml"))
	c := n.Claim("diary", `
app:
  image: example.com/diary:1.0.0
  env: {TITLE: $(infra.book.fullTitle), CODE: $(infra.book.lockCode)}
infra:
  book:
    notes:
      displayName: Field notes
      cover: {colorName: red}
      shelfLabels: {top_left: {rowNumber: 1}}`)
	c.Await(claim.Ready)

	c.Expect(c.Env("app")).To(And(HaveKeyWithValue("TITLE", "Field notes, 10 pages"), HaveKeyWithValue("CODE", HaveLen(64))))
	c.Expect(c.Outputs("infra.book")["as_given"]).To(MatchJSON(
		`{"cover": {"color_name": "red", "paper_weight": 80}, "shelf_labels": {"top_left": {"row_number": 1}}}`))
	source := n.Get(schema.FromAPIVersionAndKind("source.toolkit.fluxcd.io/v1", "OCIRepository"), "modules")
	c.Expect(source.Text("status", "artifact", "revision")).To(HavePrefix(firstTag + "@sha256:"))

	for _, right := range []struct {
		account, namespace, verb, group, resource string
		allowed                                   bool
	}{
		{"tf-runner", n.Namespace, "update", "", "secrets", true},
		{"tf-runner", n.Namespace, "create", "coordination.k8s.io", "leases", true},
		{"tf-runner", "default", "get", "", "secrets", false},
		{"flux-tenant", n.Namespace, "patch", "apps", "deployments", true},
		{"flux-tenant", n.Namespace, "get", "", "secrets", false},
		{"flux-tenant", n.Namespace, "create", "infra.contrib.fluxcd.io", "terraforms", false},
	} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + n.Namespace + ":" + right.account,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: right.namespace, Verb: right.verb, Group: right.group, Resource: right.resource},
		}}
		c.Expect(plane.Client.Create(t.Context(), review)).To(Succeed())
		c.Expect(review.Status.Allowed).To(Equal(right.allowed), "%+v", right)
	}
	expectDrainWaitsForARunner(c, c.One(scenario.Terraform, "infra.book"))
}

// expectDrainWaitsForARunner evicts a pod with a runner's label and owner, as kubectl drain would.
func expectDrainWaitsForARunner(c *scenario.Claim, owner resource.Object) {
	c.T.Helper()
	c.Apply(`
apiVersion: v1
kind: Pod
metadata:
  name: runner
  labels: {app.kubernetes.io/name: tf-runner}
  ownerReferences: [{apiVersion: %s, kind: Terraform, name: %s, uid: %s, controller: true}]
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers: [{name: runner, image: "runner:1", securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]`,
		owner.Ref().APIVersion, owner.Ref().Name, owner.UID())
	c.Eventually(func() int64 {
		return c.Get(policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"), "purlin-runners").Int("status", "currentHealthy")
	}).Should(BeNumerically(">", 0))
	err := plane.Client.SubResource("eviction").Create(c.T.Context(), scenario.As[corev1.Pod](c.Get(scenario.Pod, "runner")), &policyv1.Eviction{})
	c.Expect(err).To(MatchError(ContainSubstring("would violate the pod's disruption budget")))
}

func TestStockCUEUnderstandsACatalog(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	cue, err := tools.Path(t.Context(), "cue")
	g.Expect(err).NotTo(HaveOccurred())
	run := func(dir string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), cue, args...)
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "CUE_REGISTRY=none")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	dir := filepath.Join(t.TempDir(), "new")
	purlin(g, "catalog", "init", dir)
	purlin(g, "catalog", "import", "testdata/notes", "--name", "notes", "--catalog", dir)
	example := copyCatalog(g, t.TempDir())
	purlin(g, "catalog", "init", "--refresh", example)
	// A policy is a constraint, and so not concrete.
	for dir, concrete := range map[string]string{dir: "-c", example: "-c=false"} {
		g.Expect(run(dir, "vet", concrete, ".")).To(BeEmpty())
		g.Expect(run(dir, "fmt", "--check", ".")).To(BeEmpty())
	}

	write(g, filepath.Join(dir, "typo.cue"), `package catalog
environments: default: floor: approval: "Sometimes"`)
	out, err := run(dir, "vet", "-c", ".")
	g.Expect(err).To(HaveOccurred())
	g.Expect(out).To(ContainSubstring("environments.default.floor.approval"))
}
