//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/proto"

	"github.com/purlin-dev/purlin/test/scenario"
)

func TestPromise4Quiet(t *testing.T) {
	n := newTenant(t, "p4")
	n.Watch(scenario.Service, scenario.ServiceAccount, scenario.CronJob)
	c := n.ClaimFile(scenario.Path("examples/shop/claim.yaml"))
	settled := c.Settle()

	mark, first := c.Mark(), lastCall(c).Response
	c.Reconcile()
	c.Expect(c.History(mark)).To(HaveEach(Satisfy(func(change scenario.Change) bool { return change.Is(scenario.AppWithInfra, "") })))
	c.Expect(c.Statuses(mark)).To(HaveEach(Equal(settled)))
	again := lastCall(c).Response
	c.Expect(proto.Equal(again.GetDesired(), first.GetDesired())).To(BeTrue(), "the desired state changed")
	c.Expect(again.GetResults()).To(BeEmpty(), "each result is an event")
	c.Expect(again.GetRequirements().GetSchemas()).To(BeEmpty(), "Terraform's schema is 217 kB a call")

	t.Log("Reconciles that nobody asked for do not write to the claim either.")
	calls := func() int { count, _ := plane.Function.Calls(c.Namespace, c.Name); return count }
	// They come only while the breaker is open. If it closes meanwhile, which is a write, this starts over.
	var writes []scenario.Change
	c.Eventually(func() bool {
		c.OpenBreaker()
		c.Reconcile()
		mark, enough := c.Mark(), calls()+3
		c.Eventually(func() bool { return calls() >= enough || !c.BreakerOpen() }).Should(BeTrue())
		writes = c.History(mark)
		return c.BreakerOpen()
	}).Should(BeTrue())
	c.Expect(writes).To(BeEmpty())
}
