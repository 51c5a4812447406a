// Package cache keeps each claim's latest expansion, within a budget of bytes.
package cache

import (
	"crypto/sha256"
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

// readyShare is the part of the budget that goes to graphs that are ready for use.
const readyShare = 8

// A Cache is safe for concurrent use. It keeps every graph packed, at a fraction
// of its size, and as many as fit a small share of the budget unpacked as well.
type Cache struct {
	all   *store[stored]
	ready *store[*graph.Graph]
}

// A stored is an entry whose graph, if it has one, is packed.
type stored struct {
	graph   packed
	invalid error
	expires time.Time
}

// New returns a cache that holds about so many bytes.
func New(budget int) *Cache {
	return &Cache{all: newStore[stored](budget - budget/readyShare), ready: newStore[*graph.Graph](budget / readyShare)}
}

// Get returns a claim's entry, if it has this digest and has not expired.
func (c *Cache) Get(claim string, digest Digest, now time.Time) (Entry, bool) {
	s, ok := c.all.get(claim, digest)
	if !ok || !s.expires.IsZero() && !now.Before(s.expires) {
		return Entry{}, false
	}
	e := Entry{Invalid: s.invalid, Expires: s.expires}
	if s.graph.size == 0 {
		return e, true
	}
	if e.Graph, ok = c.ready.get(claim, digest); ok {
		return e, true
	}
	var err error
	if e.Graph, err = s.graph.unpack(); err != nil {
		return Entry{}, false
	}
	c.ready.put(claim, digest, e.Graph, s.graph.unpackedBytes())
	return e, true
}

// Put replaces a claim's entry. One that is larger than the budget is not kept.
func (c *Cache) Put(claim string, digest Digest, e Entry) {
	s, bytes := stored{invalid: e.Invalid, expires: e.Expires}, 0
	if e.Invalid != nil {
		bytes = len(e.Invalid.Error())
	}
	if e.Graph != nil {
		var err error
		if s.graph, err = pack(e.Graph); err != nil {
			return
		}
		c.ready.put(claim, digest, e.Graph, s.graph.unpackedBytes())
	}
	c.all.put(claim, digest, s, bytes+cap(s.graph.zipped))
}

// Stats returns the cache's size, and how many entries it has evicted.
func (c *Cache) Stats() Stats {
	s := c.all.describe()
	s.Bytes += c.ready.describe().Bytes
	return s
}
