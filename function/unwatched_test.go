package function

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAClaimIsPolledWhileCrossplaneDoesNotWatchItsRequirements(t *testing.T) {
	f, first, last := newFixture(t), settled(), settled()
	first.Context, last.Context = parse("from: before"), parse("from: before")
	seeded := f.call(last)
	f.Expect(seeded.GetMeta().GetTtl().AsDuration()).To(Equal(15 * time.Minute))
	f.Expect(seeded.GetContext().AsMap()).To(Equal(map[string]any{"from": "before"}))

	// Before 2.4, and after a restart, Crossplane's first call has no answers.
	first.RequiredResources = nil
	last.Context = f.call(first).GetContext()
	unseeded := f.call(last)
	f.Expect(unseeded.GetMeta().GetTtl().AsDuration()).To(Equal(time.Minute))
	f.Expect(unseeded.GetContext().AsMap()).To(Equal(map[string]any{"from": "before"}), "later steps see no mark of ours")
}
