//go:build e2e

package plan

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/tools"
)

const network = `
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata: {name: shop, namespace: team-a}
spec:
  infra:
    net:
      shareWith: [other]
      module: {source: modules, path: net, variables: {cidr: 10.0.0.0/16}, outputs: {subnets: {}, token: {sensitive: true}}}
`

const database = `
    db:
      module: {source: modules, path: db}
      inputs: {subnets: $(infra.net.subnets), token: $(infra.net.token)}
`

const borrower = `
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata: {name: other, namespace: team-a}
spec:
  infra:
    net: {ref: {claim: shop, key: net}}
    each:
      module: {source: modules, path: counted}
      inputs: {subnets: $(infra.net.subnets)}
`

// plan runs the command on a claim, and returns all that it printed with each run of spaces as one.
func plan(t *testing.T, env []string, claim string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), purlin, append([]string{"plan", "-", "--modules", "modules=" + modules}, args...)...)
	cmd.Env, cmd.Stdin = append([]string{"PATH=" + path(), "HOME=" + t.TempDir()}, env...), strings.NewReader(claim)
	out, err := cmd.CombinedOutput()
	text := strings.Join(strings.Fields(string(out)), " ")
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, text)
	}
	return text, nil
}

const reviewerRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reviewer}
rules:
- {apiGroups: ["", platform.purlin.dev], resources: [secrets, appwithinfras], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reviewer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reviewer}
subjects: [{kind: User, name: reviewer}]
`

// The state is the one that a rollout under Crossplane left, and the user may only get.
func TestStateInTheCluster(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	plane, err := controlplane.Start(ctx, controlplane.Config{Function: purlin, Manifests: scenario.Package()})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(plane.Stop)
	g.Expect(plane.CreateTenant(ctx, "team-a", modules)).To(Succeed())
	g.Expect(plane.PublishGit(ctx, "team-a", "modules", modules)).Error().NotTo(HaveOccurred())
	g.Expect(plane.Apply(ctx, "team-a", reviewerRights)).To(Succeed())
	reviewer, err := plane.KubeconfigFor("reviewer")
	g.Expect(err).NotTo(HaveOccurred())
	stranger, err := plane.KubeconfigFor("stranger")
	g.Expect(err).NotTo(HaveOccurred())
	live := []string{"--state", "live", "--kubeconfig", reviewer}

	g.Eventually(func() (string, error) { return plan(t, nil, network, live...) }, "2m").Should(And(
		MatchRegexp(`state: none yet \(Secret tfstate-default-shop-net-\S+ in context \S+\)`), ContainSubstring("Plan: 2 to add")))

	g.Expect(plane.Apply(ctx, "team-a", network+database)).To(Succeed())
	kubectl, err := tools.Path(ctx, "kubectl")
	g.Expect(err).NotTo(HaveOccurred())
	out, err := exec.CommandContext(ctx, kubectl, "--kubeconfig", plane.Kubeconfig, "--cache-dir", t.TempDir(), "-n", "team-a",
		"wait", "appwithinfra/shop", "--for=jsonpath={.status.phase}=Ready", "--timeout=5m").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", out)

	g.Expect(plan(t, nil, network+database, live...)).To(HaveSuffix("Plan: no changes."))
	g.Expect(plan(t, []string{"KUBECONFIG=" + reviewer}, strings.Replace(network, "10.0.", "10.1.", 1)+database, "--state", "live")).To(And(
		HaveSuffix("Plan: 2 to add, 0 to change, 2 to destroy."), Not(ContainSubstring("planted"))))
	g.Expect(plan(t, nil, borrower, live...)).To(And(ContainSubstring("create terraform_data.each[1]"), Not(ContainSubstring("unknown"))))

	g.Expect(plan(t, []string{"KUBECONFIG=" + reviewer}, network)).To(ContainSubstring("state: none was read"), "a kubeconfig alone is no request")
	g.Expect(plan(t, nil, network, "--state", "live", "--kubeconfig", stranger)).Error().To(MatchError(MatchRegexp("cannot read its state: .* forbidden")))
	g.Expect(plan(t, nil, network, "--state", "live")).Error().To(MatchError(ContainSubstring("name a cluster with --kubeconfig")))
}

// catalogWith writes a catalog whose state lives in a backend.
func catalogWith(t *testing.T, backend string) string {
	t.Helper()
	dir := t.TempDir()
	NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, "catalog.cue"), fmt.Appendf(nil, `package catalog
import "purlin.dev/std"
std.#Catalog
workloads: std.workloads
types: module: std.types.module
environments: default: {namespaces: ["*"], sources: modules: open: true, backend: "own", backends: own: hcl: %q}
`, backend), 0o600)).To(Succeed())
	return dir
}

func TestStateInABackend(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var mu sync.Mutex
	var requests []string
	states := map[string][]byte{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch requests = append(requests, r.Method+" "+r.URL.Path); {
		case r.Method == http.MethodPost:
			states[r.URL.Path], _ = io.ReadAll(r.Body)
		case r.Method == http.MethodGet && states[r.URL.Path] == nil:
			http.NotFound(w, r)
		case r.Method == http.MethodGet:
			_, _ = w.Write(states[r.URL.Path])
		}
	}))
	t.Cleanup(server.Close)
	drain := func() (seen []string) {
		mu.Lock()
		defer mu.Unlock()
		seen, requests = requests, nil
		return seen
	}
	backend := fmt.Sprintf("backend \"http\" {\naddress = %[1]q\nlock_address = %[1]q\nunlock_address = %[1]q\n}", server.URL+"/{state}")
	catalog, claim := catalogWith(t, backend), network+"      state: {key: old}\n"

	g.Expect(plan(t, nil, claim, "--catalog", catalog)).To(ContainSubstring("state: none was read"))
	g.Expect(drain()).To(BeEmpty())
	g.Expect(plan(t, nil, claim, "--catalog", catalog, "--state", "live")).To(ContainSubstring("state: none yet (the http backend)"))
	g.Expect(drain()).To(HaveEach("GET /team-a/old"))

	dir := t.TempDir()
	g.Expect(os.CopyFS(dir, os.DirFS(filepath.Join(modules, "net")))).To(Succeed())
	config := "terraform {\n" + strings.ReplaceAll(backend, "{state}", "team-a/old") + "\n}\n"
	g.Expect(os.WriteFile(filepath.Join(dir, "backend.tf"), []byte(config), 0o600)).To(Succeed())
	for _, args := range [][]string{{"init"}, {"apply", "-auto-approve", "-var", "cidr=10.0.0.0/16"}} {
		out, err := exec.CommandContext(t.Context(), tofu, append([]string{"-chdir=" + dir}, args...)...).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", out)
	}
	g.Expect(drain()).To(ContainElement("LOCK /team-a/old"))

	g.Expect(plan(t, nil, claim, "--catalog", catalog, "--state", "live")).To(HaveSuffix("state: the http backend Plan: no changes."))
	g.Expect(drain()).To(HaveEach("GET /team-a/old"))

	// A module's own backend block gives way, as it does in the cluster.
	g.Expect(plan(t, nil, strings.Replace(network, "path: net", "path: \""+filepath.Base(dir)+"\"", 1), "--modules", "modules="+filepath.Dir(dir))).
		To(ContainSubstring("Plan: 2 to add"))
	g.Expect(drain()).To(BeEmpty())

	writes := catalogWith(t, "backend \"pg\" {\nconn_str = \"postgres://"+server.Listener.Addr().String()+"/{state}\"\n}")
	g.Expect(plan(t, nil, claim, "--catalog", writes, "--state", "live")).Error().To(MatchError(ContainSubstring("opening the pg backend may write to it")))
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	asked := make(chan struct{}, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case asked <- struct{}{}:
			<-r.Context().Done()
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	catalog, scratch := catalogWith(t, fmt.Sprintf("backend \"http\" {\naddress = %q\n}", server.URL+"/{state}")), t.TempDir()
	cmd := exec.CommandContext(t.Context(), purlin, "plan", "-", "--modules", "modules="+modules, "--catalog", catalog, "--state", "live")
	cmd.Env, cmd.Stdin = []string{"PATH=" + path(), "HOME=" + t.TempDir(), "TMPDIR=" + scratch}, strings.NewReader(network)
	g.Expect(cmd.Start()).To(Succeed())

	g.Eventually(asked, "5m").Should(HaveLen(1))
	g.Expect(os.ReadDir(scratch)).NotTo(BeEmpty())
	g.Expect(cmd.Process.Signal(os.Interrupt)).To(Succeed())
	server.CloseClientConnections() // OpenTofu finishes a request before it stops.
	g.Expect(cmd.Wait()).To(MatchError("exit status 1"))
	g.Expect(os.ReadDir(scratch)).To(BeEmpty())
}
