//go:build e2e

package e2e

import (
	"crypto/rand"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/scenario"
)

// BenchmarkGate measures the delay from a bucket turning healthy to the write of the Deployment that waited for it, as
// watches on the API server see the two. Its ns/op is that of a whole rollout, and is left out.
//
//	go test -tags e2e -run '^$' -bench Gate -benchtime 10x ./test/e2e
func BenchmarkGate(b *testing.B) {
	for _, breaker := range []string{"closed", "open"} {
		b.Run("breaker="+breaker, func(b *testing.B) {
			var delays []time.Duration
			for b.Loop() {
				delays = append(delays, gateDelay(b, breaker == "open"))
			}
			slices.Sort(delays)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(delays[len(delays)/2].Seconds(), "median-s")
			b.ReportMetric(delays[len(delays)-1].Seconds(), "max-s")
		})
	}
}

// gateDelay rolls out a new claim, since a breaker that has opened stays open.
func gateDelay(b *testing.B, open bool) time.Duration {
	n := scenario.NewTenant(b, plane, "gate-"+strings.ToLower(rand.Text()[:8]))
	c := &scenario.Claim{Tenant: n, Name: "shop"}
	c.Block("infra.assets")
	n.Claim("shop", appWithBucket)
	c.AwaitBlocked("infra.assets")
	if open {
		c.OpenBreaker()
		c.Reconcile()
	}
	// Without this, the apply would always end at the same point between two timed reconciles.
	time.Sleep(mathrand.N(time.Second))
	c.Release("infra.assets")
	c.One(scenario.Deployment, "app")
	c.Expect(c.BreakerOpen()).To(Equal(open))

	history := c.History(scenario.Beginning)
	seen := func(m moment) time.Time { return history[slices.IndexFunc(history, m.is)].Seen }
	delay := seen(changed(scenario.Deployment, "app", 1)).Sub(seen(applied("infra.assets", 1)))
	c.Annotate("crossplane.io/paused", "true")
	return delay
}

// BenchmarkChange measures one harmless change to a bucket that an app waits for: the runner pods that it takes, and the
// time from the edit to the write of the app's Deployment, and to the bucket's return to rest.
//
//	TOFU_CONTROLLER_BIN=... TOFU_RUNNER_BIN=... go test -tags e2e -run '^$' -bench Change -benchtime 5x ./test/e2e
func BenchmarkChange(b *testing.B) {
	c := scenario.NewTenant(b, plane, "change-"+strings.ToLower(rand.Text()[:8])).Claim("shop", appWithBucket)
	idle := func() {
		c.Settle()
		c.Eventually(c.List).WithArguments(scenario.Pod, client.MatchingLabels{"app.kubernetes.io/name": "tf-runner"}).Should(BeEmpty())
	}
	idle()
	var dependant, rest []float64
	runners := map[string]bool{}
	edit := func() {
		mark, start := c.Mark(), time.Now()
		c.Edit(`{app: {image: "shop:2.%d"}, infra: {assets: {bucket: {versioning: %t}}}}`, len(rest), len(rest)%2 == 0)
		idle()
		var released, rested time.Time
		for _, change := range c.History(mark) {
			switch {
			case change.Is(scenario.Deployment, "app") && released.IsZero():
				released = change.Seen
			case change.Is(scenario.Terraform, "infra.assets"):
				rested = change.Seen
			case change.Object.Label("app.kubernetes.io/name") == "tf-runner":
				runners[change.Object.UID()] = true
			}
		}
		dependant, rest = append(dependant, released.Sub(start).Seconds()), append(rest, rested.Sub(start).Seconds())
	}
	for b.Loop() {
		edit()
	}
	slices.Sort(dependant)
	slices.Sort(rest)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(runners))/float64(len(rest)), "runners")
	b.ReportMetric(dependant[len(rest)/2], "dependant-s")
	b.ReportMetric(rest[len(rest)/2], "rest-s")
}
