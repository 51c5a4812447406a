package cache

import (
	"strings"
	"sync"
)

// slotBytes is a slot's share of a store's own map.
const slotBytes = 192

// A store holds one value for each claim, so edits do not make it grow.
//
// When it is full it evicts at random. Crossplane visits claims in rotation, so
// the least recently used one is the very one that is needed next.
type store[V any] struct {
	mu     sync.RWMutex
	slots  map[string]slot[V]
	budget int
	stats  Stats
}

type slot[V any] struct {
	value  V
	digest Digest
	bytes  int
}

func newStore[V any](budget int) *store[V] {
	return &store[V]{slots: map[string]slot[V]{}, budget: budget}
}

func (s *store[V]) get(claim string, digest Digest) (V, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found, ok := s.slots[claim]
	return found.value, ok && found.digest == digest
}

// put replaces a claim's value. One that is larger than the budget is not kept.
func (s *store[V]) put(claim string, digest Digest, value V, bytes int) {
	bytes += slotBytes + len(claim)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(claim)
	if bytes > s.budget {
		return
	}
	for other := range s.slots { // A map is ranged over from a random place.
		if s.stats.Bytes+bytes <= s.budget {
			break
		}
		s.remove(other)
		s.stats.Evictions++
	}
	s.slots[strings.Clone(claim)] = slot[V]{value: value, digest: digest, bytes: bytes}
	s.stats.Bytes += bytes
}

func (s *store[V]) remove(claim string) {
	s.stats.Bytes -= s.slots[claim].bytes
	delete(s.slots, claim)
}

func (s *store[V]) describe() Stats {
	s.mu.RLock()
	defer s.mu.RUnlock()
	stats := s.stats
	stats.Entries = len(s.slots)
	return stats
}
