//go:build e2e

package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/images"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/site"
)

// server, with a tag, is an image of the command in ./server.
const server = controlplane.Registry + "/server"

var serverTags = map[string]v1.Config{
	"1":        {User: "1000", Env: []string{"VERSION=1"}},
	"2":        {User: "1000", Env: []string{"VERSION=2"}},
	"3":        {User: "1000", Env: []string{"VERSION=3"}},
	"4":        {User: "1000", Env: []string{"VERSION=4"}},
	"wrong":    {User: "1000", Env: []string{"VERSION=wrong"}},
	"crashing": {User: "1000", Env: []string{"FAIL=cannot open the ledger"}},
	"root":     {},
}

var cluster *site.Site

func TestMain(m *testing.M) {
	ctx, binary := context.Background(), scenario.Path("bin/server")
	if !controlplane.Isolated() {
		build := exec.Command("go", "build", "-o", binary, "./server")
		build.Env = append(build.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			log.Fatalf("cannot build the server: %v\n%s", err, out)
		}
	}
	var err error
	if cluster, err = site.Start(ctx, controlplane.Config{}); err != nil {
		log.Fatal(err)
	}
	for tag, config := range serverTags {
		config.Entrypoint = []string{"/server"}
		err = errors.Join(err, cluster.Push(ctx, server+":"+tag, config, images.Copy(binary, "/server")))
	}
	if err != nil {
		cluster.Stop()
		log.Fatal(err)
	}
	os.Exit(scenario.Run(m, cluster.Plane))
}

// newTenant gives a test a namespace, and runs it beside the others.
func newTenant(t *testing.T, namespace string) *scenario.Tenant {
	t.Helper()
	t.Parallel()
	NewWithT(t).Expect(cluster.AddTenant(t.Context(), namespace)).To(Succeed())
	return scenario.OpenTenant(t, cluster.Plane, namespace)
}

// serviceURL is the address of a claim's app, by its Service's name in the cluster's DNS.
func serviceURL(c *scenario.Claim, port int) string {
	return fmt.Sprintf("http://%s.%s.svc.cluster.local:%d", c.Name, c.Namespace, port)
}

// fresh makes a connection for each request, so that kube-proxy picks a pod for each.
var fresh = &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

func get(url string) (string, error) {
	req, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	return send(req)
}

// send returns the body of a response that is a success.
func send(req *http.Request) (string, error) {
	rsp, err := fresh.Do(req)
	if err != nil {
		return "", err
	}
	defer rsp.Body.Close()
	body, err := io.ReadAll(rsp.Body)
	if err == nil && rsp.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s answers %s: %s", req.URL, rsp.Status, body)
	}
	return string(body), err
}
