//go:build e2e

package node

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/site"
)

func TestAnAddOnsSidecarServesItsPodAndLetsAJobEnd(t *testing.T) {
	// The migration fails unless the sidecar answers it, and the app waits until its Job has ended.
	c := newTenant(t, site.SidecarNamespace).Claim("web", `
app: {image: "%s:1", port: 8080, env: {PEER: "localhost:9090"}}
jobs: {migrate: {when: BeforeRollout, args: [smoke, "localhost:9090"]}}
`, server)
	c.Await(claim.Ready)
	c.Expect(c.One(scenario.Pod, "jobs.migrate").Text("status", "phase")).To(Equal("Succeeded"))
	c.Expect(c.One(scenario.Pod, "app").Label("example.com/side")).To(Equal("on"))
	c.Eventually(get).WithArguments(serviceURL(c, 8080) + "/peer").Should(Equal("2"))
}
