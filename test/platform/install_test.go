//go:build e2e

package platform

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/install"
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
}

// The package manager finds a revision healthy only once it has parsed and linted it. The plane's own Function is
// a paused one, so this takes another name.
func TestFunctionPackageInstalls(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	manifest := strings.Replace(read(g, packageDir, "install/function.yaml"), "name: "+install.FunctionName, "name: packaged", 1)
	g.Expect(plane.Apply(t.Context(), "", manifest+anyCrossplane)).To(Succeed())
	// No runtime controller runs here, so the test gives the revision the certificate that it would.
	g.Expect(plane.Apply(t.Context(), "crossplane-system", `{apiVersion: v1, kind: Secret, metadata: {name: packaged}, stringData: {tls.crt: stand-in}}`)).To(Succeed())
	certified := client.RawPatch(types.MergePatchType, []byte(`{"status": {"tlsServerSecretName": "packaged"}}`))
	eventually(g, func(g Gomega) {
		f := get(g, "pkg.crossplane.io/v1", "Function", "packaged")
		g.Expect(f.Text("status", "currentRevision")).NotTo(BeEmpty(), "%v", f["status"])
		r := get(g, "pkg.crossplane.io/v1", "FunctionRevision", f.Text("status", "currentRevision"))
		g.Expect(plane.Client.Status().Patch(t.Context(), scenario.Unstructured(r), certified)).To(Succeed())
		g.Expect(r.Condition("RevisionHealthy")).To(HaveKeyWithValue("status", "True"), "%v", r["status"])
		g.Expect(r.Get("status", "capabilities")).To(ConsistOf("composition"))
	}).Should(Succeed())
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
