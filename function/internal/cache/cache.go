// Package cache keeps each claim's latest expansion, within a budget of bytes.
package cache

import (
	"crypto/sha256"
	"strings"
	"sync"
	"time"

	"github.com/purlin-dev/purlin/composer/graph"
)

// A Digest stands for all that an expansion depends on.
type Digest = [sha256.Size]byte

// An Entry is the result of one expansion.
type Entry struct {
	Graph   *graph.Graph
	Invalid error
	// Expires is zero for a result that holds for as long as its digest does.
	Expires time.Time
}

// Stats describes a cache.
type Stats struct{ Entries, Bytes, Evictions int }

// A Cache is safe for concurrent use. It has one slot for each claim, so edits
// do not make it grow.
//
// When it is full it evicts at random. Crossplane visits claims in rotation, so
// the least recently used one is the very one that is needed next.
type Cache struct {
	mu     sync.RWMutex
	slots  map[string]slot
	budget int
	stats  Stats
}

type slot struct {
	Entry
	digest Digest
	bytes  int
}

// New returns a cache that holds about so many bytes.
func New(budget int) *Cache { return &Cache{slots: map[string]slot{}, budget: budget} }

// Get returns a claim's entry, if it has this digest and has not expired.
func (c *Cache) Get(claim string, digest Digest, now time.Time) (Entry, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s, ok := c.slots[claim]
	return s.Entry, ok && s.digest == digest && (s.Expires.IsZero() || now.Before(s.Expires))
}

// Put replaces a claim's entry. One that is larger than the budget is not kept.
func (c *Cache) Put(claim string, digest Digest, e Entry) {
	s := slot{Entry: e, digest: digest, bytes: len(claim) + weigh(e)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(claim)
	if s.bytes > c.budget {
		return
	}
	for other := range c.slots { // A map is ranged over from a random place.
		if c.stats.Bytes+s.bytes <= c.budget {
			break
		}
		c.remove(other)
		c.stats.Evictions++
	}
	c.slots[strings.Clone(claim)] = s
	c.stats.Bytes += s.bytes
}

func (c *Cache) remove(claim string) {
	c.stats.Bytes -= c.slots[claim].bytes
	delete(c.slots, claim)
}

// Stats returns the cache's size, and how many entries it has evicted.
func (c *Cache) Stats() Stats {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s := c.stats
	s.Entries = len(c.slots)
	return s
}
