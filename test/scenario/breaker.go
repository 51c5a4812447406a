package scenario

import (
	"crypto/rand"

	. "github.com/onsi/gomega"
)

// BreakerOpen reports whether Crossplane says that it is dropping the claim's watch events.
func (c *Claim) BreakerOpen() bool {
	c.T.Helper()
	return c.Object().Condition("Responsive").Text("status") == "False"
}

// OpenBreaker writes to the claim until its circuit breaker opens, as it does by itself in a large rollout.
// It stays open for five minutes.
func (c *Claim) OpenBreaker() {
	c.T.Helper()
	c.Eventually(func() bool {
		for range 10 {
			c.Annotate("test.purlin.dev/noise", rand.Text())
		}
		return c.BreakerOpen()
	}).Should(BeTrue(), "the circuit breaker stays closed")
}
