package composer_test

import (
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func TestTheTTLIsAsLongAsEventsAllow(t *testing.T) {
	w := newWorld(t)
	w.put("shop", hello("web:1", plain))
	moving := w.reconcile().Request
	w.settle()
	settled := w.reconcile().Request
	w.apply("app: {imaeg: x}")
	stuck := w.reconcile().Request

	openBreaker := func(r *composer.Request) {
		r.Claim = simulate.With(r.Claim, []any{map[string]any{"type": "Responsive", "status": "False"}}, "status", "conditions")
	}
	const s, m = time.Second, time.Minute
	for name, tc := range map[string]struct {
		edit                   func(*composer.Request)
		moving, stuck, settled time.Duration
	}{
		"AllIsWatched":            {func(*composer.Request) {}, 30 * s, m, 15 * m},
		"AnAnswerIsNotWatched":    {func(r *composer.Request) { r.Unwatched = true }, 2 * s, 10 * s, m},
		"TheBreakerDropsEvents":   {openBreaker, s, 2 * s, 2 * s},
		"TheBreakerAwaitsAnEvent": {func(r *composer.Request) { openBreaker(r); r.Now = r.Now.Add(m) }, 10 * s, 30 * s, 30 * s},
		"AnAnswerUsedUpThatEvent": {func(r *composer.Request) {
			openBreaker(r)
			r.Now = r.Now.Add(m)
			written := simulate.With(resource.Object{}, []any{map[string]any{"time": r.Now.Format(time.RFC3339)}}, "metadata", "managedFields")
			r.Answers = maps.Clone(r.Answers)
			r.Answers["other"] = []resource.Object{written}
		}, s, 2 * s, 2 * s},
	} {
		t.Run(name, func(t *testing.T) {
			var got []time.Duration
			for _, r := range []composer.Request{moving, stuck, settled} {
				tc.edit(&r)
				got = append(got, composer.Advance(r).TTL)
			}
			NewWithT(t).Expect(got).To(HaveExactElements(tc.moving, tc.stuck, tc.settled))
		})
	}
}

// expectWakesInTime checks that a wait for time alone cannot end unseen, long before the next call.
func (w *world) expectWakesInTime() {
	if w.Get(claim.Kind, "shop") == nil {
		return
	}
	r, err := w.Reconcile("shop", simulate.Faults{})
	w.Expect(err).NotTo(HaveOccurred())
	r.Request.Now = r.Request.Now.Add(r.Response.TTL - time.Second)
	w.Expect(composer.Advance(r.Request).Status).To(Equal(r.Response.Status), "the status changes within the TTL of %v", r.Response.TTL)
}
