package cache

import "time"

// Last is Get for whatever digest a claim's entry has. That entry may be out of date.
func (c *Cache) Last(claim string, now time.Time) (Entry, bool) {
	c.all.mu.RLock()
	digest := c.all.slots[claim].digest
	c.all.mu.RUnlock()
	return c.Get(claim, digest, now)
}
