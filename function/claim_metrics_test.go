package function

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// claimSeries returns the labels of each series that is about a claim.
func (f *fixture) claimSeries() (series []map[string]string) {
	for _, family := range must(f.metrics.registry.Gather()) {
		for _, m := range family.GetMetric() {
			labels := map[string]string{}
			for _, l := range m.GetLabel() {
				labels[l.GetName()] = l.GetValue()
			}
			if labels["claim"] != "" {
				f.Expect(m.GetGauge().GetValue()).To(BeNumerically("~", f.now().Unix(), time.Hour.Seconds()))
				series = append(series, labels)
			}
		}
	}
	return series
}

func TestAClaimHasOneSeriesWithItsLatestStatus(t *testing.T) {
	f := newFixture(t)
	series := func(phase, reason, node, version string) OmegaMatcher {
		return ConsistOf(map[string]string{
			"claim_namespace": "team-a", "claim": "hello", "phase": phase, "reason": reason, "claim_node": node, "catalog_version": version,
		})
	}
	f.call(message(rollout()[len(rollout())-2]))
	f.call(message(rollout()[0]))
	f.Expect(f.claimSeries()).To(series("Progressing", "Releasing", "infra.assets", ""))

	ready := settled()
	ready.Input = structOf(Input{APIVersion: InputAPIVersion, Kind: InputKind, Version: "v2"})
	f.call(ready)
	f.Expect(f.claimSeries()).To(series("Ready", "", "", "v2"))

	// Crossplane throws away the status of a call whose requirements it has yet to fetch.
	ready.RequiredResources = nil
	f.Expect(statusOf(f.call(ready)).Phase).NotTo(BeEquivalentTo("Ready"))
	f.Expect(f.claimSeries()).To(series("Ready", "", "", "v2"))

	f.call(with(settled(), "spec", "nonsense", "1"))
	f.Expect(f.claimSeries()).To(series("Invalid", "", "", ""))
}

func TestAClaimThatGetsNoCallsIsForgotten(t *testing.T) {
	f := newFixture(t)
	now := f.now()
	f.now = func() time.Time { return now }
	ttl := f.call(settled()).GetMeta().GetTtl().AsDuration()
	f.Expect(forgetAfter).To(BeNumerically(">", ttl/10), "Crossplane may call a tenth late")
	now = now.Add(ttl + forgetAfter)
	f.Expect(f.claimSeries()).To(HaveLen(1))
	now = now.Add(time.Second)
	f.Expect(f.claimSeries()).To(BeEmpty())

	f.call(settled())
	now = now.Add(ttl + 2*forgetAfter)
	f.call(with(with(settled(), "metadata", "name", "other"), "spec", "nonsense", "1"))
	f.Expect(f.metrics.claims.claims).To(HaveLen(1), "also where nothing scrapes")
}
