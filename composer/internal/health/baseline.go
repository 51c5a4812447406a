package health

import (
	"encoding/json"
	"time"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A status with no observedGeneration does not say which spec it is about. All that
// can be known is whether it has been written since the spec changed.

// quiet is how long such a status must rest before it is believed. An operator
// may note a change in one write, and say only in the next that it is at work.
const quiet = 10 * time.Second

// A Baseline is an object as it was before a change that its status has yet to show. It is stored in the object's record.
type Baseline struct {
	// Spec is a digest of the manifest that the status is about, and Generation the object's at that time.
	Spec       string `json:"spec"`
	Generation int64  `json:"generation"`
	// Status is a digest of the status.
	Status string `json:"status"`
}

// NeedsBaseline reports whether an object is judged by a status that names no generation. rule may be nil.
func NeedsBaseline(o resource.Object, rule *graph.Health) bool {
	if !HasStatus(o) || o.Get("status", "observedGeneration") != nil || rule != nil && !readsStatus.MatchString(rule.Healthy) {
		return false
	}
	for _, c := range o.List("status", "conditions") {
		if c.Int("observedGeneration") > 0 {
			return false
		}
	}
	return true
}

// StatusDigest identifies what an object's status says.
func StatusDigest(o resource.Object) string {
	const digits = 10
	text, _ := json.Marshal(o.Get("status")) // It was decoded from JSON.
	return digest.Of(digits, o.UID(), string(text))
}

// Moved reports whether the status has been written since the change. The content alone
// would miss a status that went and came back, and count a write that came just before the change.
func (b *Baseline) Moved(o resource.Object) bool {
	written, applied := o.StatusWrittenAt(), o.AppliedAt()
	return written.After(applied) || StatusDigest(o) != b.Status && (written.IsZero() || written.Equal(applied))
}

// Shows reports whether the status can be taken to describe the present spec.
func (b *Baseline) Shows(o resource.Object, clock Clock) bool {
	if o.Generation() <= b.Generation || !NeedsBaseline(o, nil) {
		return true
	}
	// A route has its generation further down, with each of its parents.
	if StatusDigest(o) != b.Status && stamps(o.Get("status"), o.Generation()) {
		return true
	}
	return b.Moved(o) && clock.Elapsed(o.StatusWrittenAt(), quiet)
}

// stamps reports whether any part of a status has observed a generation.
func stamps(v any, generation int64) bool {
	switch t := v.(type) {
	case map[string]any:
		for _, inner := range t {
			if stamps(inner, generation) {
				return true
			}
		}
		return resource.Object(t).Int("observedGeneration") == generation
	case []any:
		for _, item := range t {
			if stamps(item, generation) {
				return true
			}
		}
	}
	return false
}
