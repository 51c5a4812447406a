package function

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/function/sandbox"
)

func TestOnlyAChangeEntersCUE(t *testing.T) {
	f := newFixture(t)
	for _, in := range rollout() {
		f.call(message(in))
	}
	f.call(with(settled(), "spec", "crossplane", "{resourceRefs: [{name: x}]}"))
	f.Expect(f.expansions.Load()).To(BeEquivalentTo(1), "for a whole rollout")

	req := with(settled(), "spec", "app", "{image: 'hello:2'}")
	for i, change := range []func(){
		func() {},
		func() { with(req, "metadata", "name", "other") },
		func() { with(req, "metadata", "namespace", "other") },
		func() { req.Input = unrulyInput() },
		func() { req.Input.Fields["environment"] = parse("v: default").GetFields()["v"] },
		func() {
			req.Input.Fields["catalog"].GetStructValue().Fields["b.cue"] = parse("v: package catalog").GetFields()["v"]
		},
		func() { with(req, "spec", "nonsense", "1") },
	} {
		change()
		f.call(req)
		f.call(req)
		f.Expect(f.expansions.Load()).To(BeEquivalentTo(i+2), "after change %d", i)
	}
}

func TestConcurrentFirstSightsExpandOnce(t *testing.T) {
	const calls = 20
	f, req := newFixture(t), settled()
	proceed := make(chan struct{})
	f.before = func() error { <-proceed; return nil }
	phases := make([]claim.Phase, calls)
	var wg sync.WaitGroup
	for i := range phases {
		wg.Go(func() {
			rsp, _ := f.RunFunction(t.Context(), req)
			phases[i] = statusOf(rsp).Phase
		})
	}
	f.Eventually(func() float64 {
		var misses dto.Metric
		return must(&misses, f.metrics.misses.Write(&misses)).GetCounter().GetValue()
	}, time.Minute).Should(BeEquivalentTo(calls))
	close(proceed)
	wg.Wait()
	f.Expect(phases).To(HaveEach(claim.Ready))
	f.Expect(f.expansions.Load()).To(BeEquivalentTo(1))
}

func TestExpansionOutlivesItsCall(t *testing.T) {
	f := newFixture(t)
	ctx, giveUp := context.WithCancel(t.Context())
	proceed := make(chan struct{})
	f.before = func() error { giveUp(); <-proceed; return nil }
	f.Expect(f.RunFunction(ctx, settled())).Error().To(HaveOccurred())
	close(proceed)
	f.Expect(statusOf(f.call(settled())).Phase).To(Equal(claim.Ready))
	f.Expect(f.expansions.Load()).To(BeEquivalentTo(1))
}

func TestCacheIsBounded(t *testing.T) {
	const budget = 50 << 10
	f := newFixture(t, WithCacheBytes(budget))
	for i := range 30 {
		f.call(with(settled(), "metadata", "name", fmt.Sprint("claim-", i)))
	}
	f.Expect(f.graphs.results.Stats()).To(And(
		HaveField("Bytes", BeNumerically("~", budget*3/4, budget/4)), HaveField("Evictions", BeNumerically(">", 0))))
}

func TestTransientFailureIsNotRemembered(t *testing.T) {
	f := newFixture(t)
	f.before = func() error { return sandbox.ErrUnavailable }
	_, err := f.RunFunction(t.Context(), settled())
	f.Expect(status.Code(err)).To(Equal(codes.Unavailable))

	f.before = func() error { return nil }
	f.Expect(statusOf(f.call(settled())).Phase).To(Equal(claim.Ready))
}

func TestRunawayIsHeldAndTriedOnceInAWhile(t *testing.T) {
	f := newFixture(t, func(s *settings) { s.limits.Memory = 96 << 20 })
	req := with(settled(), "spec", "infra", `{assets: {bucket: {}}, h: {hog: {"n": 500}}}`)
	req.Input = unrulyInput()
	for range 3 {
		f.expectHeld(req, "the catalog cannot expand this claim: it takes more than the limit of 96 MiB of memory")
	}
	f.Expect(f.expansions.Load()).To(BeEquivalentTo(1))

	later := f.now().Add(sandbox.RetryAfter)
	f.now = func() time.Time { return later }
	f.call(req)
	f.Expect(f.expansions.Load()).To(BeEquivalentTo(2))

	good := settled()
	good.Input = req.GetInput()
	f.Expect(statusOf(f.call(good)).Phase).To(Equal(claim.Ready))
}
