package function

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/purlin-dev/purlin/function/internal/cache"
	"github.com/purlin-dev/purlin/function/sandbox"
)

// outcomeError is the outcome of a call that gave the claim no phase.
const outcomeError = "Error"

// The outcomes of an expansion.
const (
	expansionOK          = "ok"
	expansionInvalid     = "invalid"
	expansionAborted     = "aborted"
	expansionUnavailable = "unavailable"
)

// metrics are described in docs/monitoring.md.
type metrics struct {
	registry     *prometheus.Registry
	calls        *prometheus.CounterVec
	callTime     prometheus.Histogram
	hits, misses prometheus.Counter
	expansions   *prometheus.HistogramVec
	claims       *claimMetrics
}

func newMetrics(results *cache.Cache, pool *sandbox.Pool, now func() time.Time) *metrics {
	registry, claims := prometheus.NewRegistry(), newClaimMetrics(now)
	registry.MustRegister(claims, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)

	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "purlin_cache_entries", Help: "Claims whose expansion is cached."},
		func() float64 { return float64(results.Stats().Entries) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "purlin_cache_bytes", Help: "Estimated size of the cache."},
		func() float64 { return float64(results.Stats().Bytes) })
	add.NewCounterFunc(prometheus.CounterOpts{Name: "purlin_cache_evictions_total", Help: "Claims dropped from the cache to make room."},
		func() float64 { return float64(results.Stats().Evictions) })
	add.NewCounterFunc(prometheus.CounterOpts{Name: "purlin_evaluator_starts_total", Help: "Child processes started to evaluate a catalog."},
		func() float64 { return float64(pool.Starts()) })
	lookups := add.NewCounterVec(prometheus.CounterOpts{Name: "purlin_cache_lookups_total", Help: "Look-ups of a claim's graph."}, []string{"result"})

	return &metrics{
		registry: registry, claims: claims, hits: lookups.WithLabelValues("hit"), misses: lookups.WithLabelValues("miss"),
		calls: add.NewCounterVec(prometheus.CounterOpts{Name: "purlin_calls_total", Help: "Calls, by the phase that they gave the claim, or Error."}, []string{"outcome"}),
		callTime: add.NewHistogram(prometheus.HistogramOpts{
			Name: "purlin_call_duration_seconds", Help: "Time for a call, apart from decoding and encoding it.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10),
		}),
		expansions: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "purlin_expansion_duration_seconds", Help: "Time to expand a claim, with the wait for an evaluator.",
			Buckets: prometheus.ExponentialBuckets(0.001, 3, 11),
		}, []string{"outcome"}),
	}
}

func (m *metrics) called(outcome string, took time.Duration) {
	m.calls.WithLabelValues(outcome).Inc()
	m.callTime.Observe(took.Seconds())
}

func (m *metrics) lookedUp(hit bool) {
	if hit {
		m.hits.Inc()
		return
	}
	m.misses.Inc()
}

func (m *metrics) expanded(outcome string, took time.Duration) {
	m.expansions.WithLabelValues(outcome).Observe(took.Seconds())
}
