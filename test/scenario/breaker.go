package scenario

import (
	"crypto/rand"
	"time"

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
	// Crossplane cannot write the condition while we write, so the bursts are far apart.
	const burst, pause = 80, 35 * time.Second
	var last time.Time
	c.Eventually(c.onChange(AppWithInfra, func() bool {
		if c.BreakerOpen() {
			return true
		}
		if time.Since(last) > pause {
			o := c.Object()
			for range burst {
				c.Patch(o, `metadata: {annotations: {test.purlin.dev/noise: %q}}`, rand.Text())
			}
			last = time.Now()
		}
		return false
	})).Should(BeTrue(), "the circuit breaker stays closed")
}
