package function

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/function/sandbox"
)

func TestWorkInFlightIsBoundedByItsSize(t *testing.T) {
	const size, calls = 1 << 20, 12
	for name, c := range map[string]struct{ room, most int }{"two fit": {size * 5 / 2, 2}, "none fits, so each is alone": {size / 2, 1}} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, Options{Insecure: true}, func(s *settings) { s.bytesInFlight = c.room })
			var mu sync.Mutex
			var now, most int
			count := func(by int) {
				mu.Lock()
				defer mu.Unlock()
				now += by
				most = max(most, now)
			}
			expand := s.graphs.expand
			s.graphs.expand = func(c sandbox.Catalog, cl claim.Claim, environment string) (*graph.Graph, error) {
				count(1)
				defer count(-1)
				return expand(c, cl, environment)
			}
			var group errgroup.Group
			client := s.client()
			for i := range calls {
				req := with(settled(), "metadata", "name", "hello-"+strconv.Itoa(i))
				req.Meta.Tag = strings.Repeat("x", size)
				group.Go(func() error {
					_, err := client.RunFunction(t.Context(), req)
					return err
				})
			}
			s.Expect(group.Wait()).To(Succeed())
			s.Expect(s.expansions.Load()).To(BeEquivalentTo(calls))
			s.Expect(most).To(BeNumerically("<=", c.most))
		})
	}
}

func TestCallsTakeTurns(t *testing.T) {
	const calls = 4 * maxWorking
	for name, c := range map[string]struct {
		// takes is how long each call takes, after the one before it.
		takes time.Duration
		most  int
	}{"a few at a time while they are answered": {stallAfter * 2 / 5, maxWorking}, "slow ones do not keep the rest out": {10 * stallAfter, calls}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, a, most := NewWithT(t), newAdmission(1), 0
				ends := make(chan func(), calls)
				for range calls {
					go func() { ends <- must(a.takeTurn(t.Context())) }()
				}
				for range calls {
					time.Sleep(c.takes) // The bubble's clock moves only while all else waits.
					synctest.Wait()
					most = max(most, len(ends))
					(<-ends)()
				}
				g.Expect(most).To(Equal(c.most))
				g.Expect(a.working.TryAcquire(maxWorking)).To(BeTrue(), "each turn is given back")
			})
		})
	}
}
