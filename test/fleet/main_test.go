//go:build e2e

package fleet

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
)

const (
	fluxNamespace = "flux-system"
	// patience is far below the Kustomizations' timeout, so a failure that is seen within it was a fast one.
	patience = 8 * time.Minute
)

var (
	plane  *controlplane.Plane
	repo   *repository
	binary = scenario.Path("bin/purlin")
)

func TestMain(m *testing.M) {
	plane = scenario.Start(controlplane.Config{Flux: true, Manifests: []string{}}, "kubectl")
	g := patient(NewGomega(func(message string, _ ...int) {
		plane.Stop()
		log.Fatal("cannot sync the example: ", message)
	}))
	repo = newRepository(g)
	g.Eventually(readiness("tenants")).Should(HavePrefix("True"))
	os.Exit(scenario.Run(m, plane))
}

func patient[G Gomega](g G) G {
	g.SetDefaultEventuallyTimeout(patience)
	g.SetDefaultEventuallyPollingInterval(300 * time.Millisecond)
	return g
}

// synced returns a claim that Flux applies, in a namespace that Flux has made.
func synced(t *testing.T, namespace, name string) *scenario.Claim {
	return &scenario.Claim{Tenant: &scenario.Tenant{WithT: patient(NewWithT(t)), T: t, Plane: plane, Namespace: namespace}, Name: name}
}

// kustomization returns one of Flux's, which is empty if it cannot be read.
func kustomization(name string) resource.Object {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind))
	_ = plane.Client.Get(context.Background(), client.ObjectKey{Namespace: fluxNamespace, Name: name}, u)
	return u.Object
}

// readiness returns a function that reads a Kustomization's Ready condition, as "STATUS REASON: MESSAGE".
func readiness(name string) func() string {
	return func() string {
		c := kustomization(name).Condition("Ready")
		return c.Text("status") + " " + c.Text("reason") + ": " + c.Text("message")
	}
}

// applied returns a function that reads the last revision that a Kustomization applied and found healthy.
func applied(name string) func() string {
	return func() string { return kustomization(name).Text("status", "lastAppliedRevision") }
}

// reconcile returns once Flux has looked at a Kustomization again.
func reconcile(g Gomega, name string) {
	u := scenario.Unstructured(kustomization(name))
	g.Expect(plane.RequestReconcile(context.Background(), u)).To(Succeed())
	g.Eventually(func() string { return kustomization(name).Text("status", "lastHandledReconcileAt") }).
		Should(Equal(u.GetAnnotations()["reconcile.fluxcd.io/requestedAt"]))
}

// execute runs a program as the administrator, and returns all its output and its exit code.
// Whatever it is, it may not print a password.
func execute(c *scenario.Tenant, program string, args ...string) (string, int) {
	c.T.Helper()
	cmd := exec.CommandContext(c.T.Context(), program, args...)
	cmd.Env = []string{"KUBECONFIG=" + plane.Kubeconfig, "HOME=" + plane.Dir, "PATH=" + plane.Dir}
	out, err := cmd.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		c.Expect(err).NotTo(HaveOccurred())
	}
	c.T.Logf("$ %s\n%s", strings.Join(args, " "), out)
	c.Expect(string(out)).NotTo(ContainSubstring(standin.PasswordMarker))
	return string(out), cmd.ProcessState.ExitCode()
}

// purlin runs a command line in the tenant's namespace, and checks its exit code.
func purlin(c *scenario.Tenant, code int, line string) string {
	c.T.Helper()
	out, got := execute(c, binary, append(strings.Fields(line), "-n", c.Namespace)...)
	c.Expect(got).To(Equal(code), "purlin %s", line)
	return out
}
