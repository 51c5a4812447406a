package function

import (
	"maps"
	"sync"
	"time"
	"unique"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/purlin-dev/purlin/composer/claim"
)

// forgetAfter is how long a claim is still reported once its next call is due. No call says that a claim was deleted.
const forgetAfter = 3 * time.Minute

// The labels avoid namespace and node, which Prometheus gives to the function's own pod.
var claimSeen = prometheus.NewDesc("purlin_claim_seen_timestamp_seconds",
	"When this replica last advanced a claim, with the status that it gave it.",
	[]string{"claim_namespace", "claim", "phase", "reason", "claim_node", "catalog_version"}, nil)

// claimMetrics has one series for each claim. Its value is a time, so that the latest of several replicas' can be picked.
type claimMetrics struct {
	now func() time.Time

	mu sync.Mutex
	// claims holds handles, which are copies: the strings of a request keep all of it alive.
	claims map[unique.Handle[claimName]]sighting
	swept  time.Time
}

type (
	claimName   struct{ namespace, name string }
	claimLabels struct{ phase, reason, node, version string }

	sighting struct {
		at, due time.Time
		labels  unique.Handle[claimLabels]
	}
)

func newClaimMetrics(now func() time.Time) *claimMetrics {
	return &claimMetrics{now: now, claims: map[unique.Handle[claimName]]sighting{}}
}

func (m *claimMetrics) saw(c claim.Claim, s claim.Status, ttl time.Duration) {
	cause := s.Cause()
	name := unique.Make(claimName{c.Namespace, c.Name})
	now := m.now()
	seen := sighting{now, now.Add(ttl), unique.Make(claimLabels{string(s.Phase), cause.Reason, cause.ID, s.CatalogVersion})}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.claims[name] = seen; seen.at.Sub(m.swept) > forgetAfter { // Nothing may be scraping.
		m.sweep(seen.at)
	}
}

func (m *claimMetrics) sweep(now time.Time) {
	maps.DeleteFunc(m.claims, func(_ unique.Handle[claimName], s sighting) bool { return now.Sub(s.due) > forgetAfter })
	m.swept = now
}

// Describe is part of prometheus.Collector.
func (*claimMetrics) Describe(to chan<- *prometheus.Desc) { to <- claimSeen }

// Collect is part of prometheus.Collector.
func (m *claimMetrics) Collect(to chan<- prometheus.Metric) {
	m.mu.Lock()
	m.sweep(m.now())
	claims := maps.Clone(m.claims)
	m.mu.Unlock()
	for name, s := range claims {
		n, l := name.Value(), s.labels.Value()
		// Only a label that is not UTF-8 fails, and one claim must not fail the whole scrape.
		if metric, err := prometheus.NewConstMetric(claimSeen, prometheus.GaugeValue, float64(s.at.UnixMilli())/1000,
			n.namespace, n.name, l.phase, l.reason, l.node, l.version); err == nil {
			to <- metric
		}
	}
}
