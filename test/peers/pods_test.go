//go:build e2e && liqo

package peers

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/scenario"
)

var offloadingKind = schema.FromAPIVersionAndKind("offloading.liqo.io/v1beta1", "NamespaceOffloading")

// example applies a claim of the examples, with its images in the tests' registry.
func example(n *scenario.Tenant, name string) *scenario.Claim {
	n.T.Helper()
	text, err := os.ReadFile(scenario.Path("examples/" + name + "/claim.yaml"))
	n.Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(n.T.TempDir(), "claim.yaml")
	n.Expect(os.WriteFile(path, []byte(strings.ReplaceAll(string(text), "ghcr.io/acme", acme)), 0o600)).To(Succeed())
	return n.ClaimFile(path)
}

// open returns a namespace of a remote cluster, which need not exist yet, and starts to record its history.
func (c *cluster) open(n *scenario.Tenant, namespace string) *scenario.Tenant {
	n.T.Helper()
	return scenario.OpenTenant(n.T, c.Plane, namespace)
}

// exists reports whether a tenant's namespace does.
func exists(n *scenario.Tenant) bool {
	n.T.Helper()
	err := n.Plane.Client.Get(n.T.Context(), client.ObjectKey{Name: n.Namespace}, &corev1.Namespace{})
	n.Expect(client.IgnoreNotFound(err)).To(Succeed())
	return err == nil
}

func awaitNamespaceGone(n *scenario.Tenant) {
	n.T.Helper()
	n.Eventually(func() bool { return exists(n) }).Should(BeFalse(), "the namespace %s is still there", n.Namespace)
}

// imagesEver returns the images that a namespace's pods have had, without their registry.
func imagesEver(n *scenario.Tenant) []string {
	n.T.Helper()
	var all []string
	for _, change := range n.History(scenario.Beginning) {
		if change.Is(scenario.Pod, "") {
			all = append(all, strings.TrimPrefix(change.Object.List("spec", "containers")[0].Text("image"), acme+"/"))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// fresh makes a connection for each request, so that kube-proxy picks a pod for each.
var fresh = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// get asks a claim's app, through its Service at home.
func get(c *scenario.Claim, path string) (string, error) {
	rsp, err := fresh.Get(fmt.Sprintf("http://%s.%s.svc.cluster.local:8080%s", c.Name, c.Namespace, path))
	if err != nil {
		return "", err
	}
	defer rsp.Body.Close()
	body, err := io.ReadAll(rsp.Body)
	if err == nil && rsp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers %s", rsp.Request.URL, rsp.Status)
	}
	return string(body), err
}

// environment returns that of whichever pod answers.
func environment(c *scenario.Claim) (map[string]string, error) {
	body, err := get(c, "/process")
	if err != nil {
		return nil, err
	}
	var process struct{ Env map[string]string }
	err = json.Unmarshal([]byte(body), &process)
	return process.Env, err
}

// servedFrom waits until the Service at home answers from a pod of a remote namespace, and returns its environment.
func servedFrom(c *scenario.Claim, remote *scenario.Tenant) map[string]string {
	c.T.Helper()
	var env map[string]string
	c.Eventually(func() (_ []string, err error) {
		env, err = environment(c)
		return slices.DeleteFunc(scenario.Names(remote.List(scenario.Pod)), func(name string) bool { return name != env["HOSTNAME"] }), err
	}).WithPolling(100*time.Millisecond).ShouldNot(BeEmpty(), "no pod of the peer answers")
	return env
}

// awaitVersion waits until the Service at home answers with a version from a pod of a remote namespace.
func awaitVersion(c *scenario.Claim, remote *scenario.Tenant, version string) {
	c.T.Helper()
	c.Eventually(func() string { return servedFrom(c, remote)["VERSION"] }).Should(Equal(version))
}

// tearDown deletes a claim with its offloading, and expects nothing to be left in the remote namespaces.
func tearDown(c *scenario.Claim, remotes ...*scenario.Tenant) {
	c.T.Helper()
	c.Edit(`offloading: {deletionPolicy: Delete}`)
	c.Reconcile()
	offloading := c.One(offloadingKind, "offloading")
	c.Delete(c.Object())
	c.AwaitGone(offloading)
	c.Expect(c.List(scenario.Pod)).To(BeEmpty())
	for _, remote := range remotes {
		awaitNamespaceGone(remote)
	}
}

// awaitCrash waits until `purlin status` quotes the log of a pod of edge:broken.
func awaitCrash(c *scenario.Claim) {
	c.T.Helper()
	c.Eventually(func() string {
		status := exec.CommandContext(c.T.Context(), scenario.Path("bin/purlin"), "status", c.Name, "-n", c.Namespace)
		status.Env = home.Env()
		out, _ := status.CombinedOutput() // It exits with an error unless the claim is Ready.
		return string(out)
	}).WithPolling(3 * time.Second).Should(ContainSubstring("cannot open the ledger"))
}
