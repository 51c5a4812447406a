//go:build e2e

package fleet

import (
	"context"
	"io"
	"log"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/packaging/oci"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
)

// What the charts would install, and the plane lacks. The second role is one that Crossplane's RBAC manager makes.
const controllersStandIn = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tf-runner-role}
rules:
  - {apiGroups: ["", coordination.k8s.io], resources: [secrets, configmaps, leases], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: composite-stand-in
  labels: {rbac.crossplane.io/aggregate-to-crossplane: "true"}
rules:
  - {apiGroups: [platform.purlin.dev], resources: ["*"], verbs: ["*"]}
`

// What flux bootstrap would apply.
const bootstrap = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system}
spec: {url: "URL", ref: {branch: main}, interval: 2s}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system}
spec: {sourceRef: {kind: GitRepository, name: flux-system}, path: ./clusters/main, prune: true, interval: 10m}
`

// A repository is a copy of the example that Flux syncs.
type repository struct{ dir string }

// newRepository does what the example's README says to do. Its servers end with the process.
func newRepository(g Gomega) *repository {
	ctx := context.Background()
	r := &repository{dir: filepath.Join(plane.Dir, "fleet")}
	g.Expect(os.CopyFS(r.dir, os.DirFS(scenario.Path("examples/fleet")))).To(Succeed())

	host := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0)))).Listener.Addr().String()
	modules, err := oci.Flux(os.DirFS(standin.Modules()))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(modules.Push(ctx, host+"/purlin-modules:v1.0.0")).Error().NotTo(HaveOccurred())
	r.replace(g, "tenants/base/tenant.yaml", "url: oci://registry.example.com/", "insecure: true\n  url: oci://"+host+"/")
	r.run(g, binary, "package", "--catalog", "catalog", "--out", "platform/generated", "--tag", "v1.0.0")

	r.remove(g, "controllers", "purlin")
	r.write(g, "controllers/stand-in.yaml", controllersStandIn)
	r.write(g, "purlin/stand-in.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: function-stand-in, namespace: flux-system}}")
	for _, name := range []string{"clusters/main/platform.yaml", "clusters/main/shop.yaml", "previews/shop.yaml.in"} {
		r.replace(g, name, "retryInterval: 1m", "retryInterval: 3s")
	}

	git, err := exec.LookPath("git")
	g.Expect(err).NotTo(HaveOccurred(), "these tests need git")
	r.run(g, "git", "init", "--initial-branch=main")
	r.commit(g, "Copy the example")
	server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + plane.Dir, "GIT_HTTP_EXPORT_ALL=1"}})
	g.Expect(plane.Apply(ctx, fluxNamespace, strings.Replace(bootstrap, "URL", server.URL+"/fleet/.git", 1))).To(Succeed())
	return r
}

func (r *repository) run(g Gomega, program string, args ...string) string {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + plane.Dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", out)
	return strings.TrimSpace(string(out))
}

// commit returns the revision, as Flux writes it.
func (r *repository) commit(g Gomega, message string) string {
	r.run(g, "git", "add", "--all")
	r.run(g, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--message", message)
	return "main@sha1:" + r.run(g, "git", "rev-parse", "HEAD")
}

func (r *repository) read(g Gomega, name string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	g.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func (r *repository) write(g Gomega, name, text string) {
	path := filepath.Join(r.dir, name)
	g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	g.Expect(os.WriteFile(path, []byte(text), 0o644)).To(Succeed())
}

func (r *repository) replace(g Gomega, name, from, to string) {
	text := r.read(g, name)
	g.Expect(text).To(ContainSubstring(from))
	r.write(g, name, strings.ReplaceAll(text, from, to))
}

func (r *repository) remove(g Gomega, names ...string) {
	for _, name := range names {
		g.Expect(os.RemoveAll(filepath.Join(r.dir, name))).To(Succeed())
	}
}
