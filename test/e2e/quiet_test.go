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
	c.OpenBreaker()
	c.Reconcile()
	mark = c.Mark()
	calls := func() int { count, _ := plane.Function.Calls(c.Namespace, c.Name); return count }
	c.Eventually(calls).Should(BeNumerically(">", calls()+2)) // They come a minute apart if the breaker has closed again.
	c.Expect(c.History(mark)).To(BeEmpty())
}
