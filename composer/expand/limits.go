package expand

import (
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
)

// Limits on what a claim expands to. Crossplane takes a response of at most 4 MiB.
const (
	maxEdges      = 1000
	maxGraphBytes = 2 << 20
)

// checkLimits refuses an oversized claim before any work is done on it.
func (x *expansion) checkLimits(spec map[string]any) {
	var m measure
	m.add(spec, 0)
	nodes := 1
	for _, section := range []string{infraField, workersField, jobsField, manifestsField} {
		nodes += len(object(spec, section))
	}
	switch {
	case m.depth > claim.MaxDepth:
		x.problems.AddKey(specPath, "values nest deeper than the limit of %d", claim.MaxDepth)
	case m.bytes > claim.MaxSpecBytes:
		x.problems.AddKey(specPath, "is larger than the limit of %d KiB; split the claim", claim.MaxSpecBytes>>10)
	case nodes > claim.MaxNodes:
		x.problems.AddKey(specPath, "has more than the limit of %d nodes; split the claim", claim.MaxNodes)
	case m.references > claim.MaxReferences:
		x.problems.AddKey(specPath, "has more than the limit of %d references; split the claim", claim.MaxReferences)
	case m.values > claim.MaxValues:
		x.problems.AddKey(specPath, "has more than the limit of %d values; split the claim", claim.MaxValues)
	}
}

// checkInheritedLimits repeats the check on the entries as templates will get
// them, since inheritance multiplies the app's fields.
func (x *expansion) checkInheritedLimits() bool {
	var m measure
	for _, e := range x.entries {
		m.add(e.data, 0)
	}
	if m.bytes > maxGraphBytes || m.values > 2*claim.MaxValues {
		x.problems.AddKey(specPath, "is too large once each worker and job has inherited from app; use inherit: false, or split the claim")
		return false
	}
	return true
}

func (x *expansion) checkResultLimits(edges int) {
	if edges > maxEdges {
		x.problems.AddKey(specPath, "has %d edges between its nodes; the limit is %d", edges, maxEdges)
	}
	if x.size > maxGraphBytes {
		x.problems.AddKey(specPath, "expands to more than the limit of %d MiB; split the claim", maxGraphBytes>>20)
	} else {
		x.checkFootprint()
	}
}

type measure struct{ bytes, depth, values, references int }

func (m *measure) add(v any, depth int) {
	const punctuation = 4
	m.bytes, m.values, m.depth = m.bytes+punctuation, m.values+1, max(m.depth, depth)
	if depth > claim.MaxDepth {
		return
	}
	switch t := v.(type) {
	case string:
		m.bytes += len(t)
		m.references += strings.Count(t, "$(infra.")
	case []any:
		for _, item := range t {
			m.add(item, depth+1)
		}
	case map[string]any:
		for k, item := range t {
			m.bytes += len(k)
			m.add(item, depth+1)
		}
	}
}
