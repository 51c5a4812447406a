package cache_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/function/internal/cache"
)

var now = time.Unix(0, 0)

func sized(n int) cache.Entry { return cache.Entry{Invalid: errors.New(strings.Repeat("x", n))} }

func has(c *cache.Cache, claim string, digest byte, at time.Time) bool {
	_, ok := c.Get(claim, cache.Digest{digest}, at)
	return ok
}

func TestAnEditTakesItsClaimsSlot(t *testing.T) {
	g := NewWithT(t)
	c := cache.New(1 << 20)
	c.Put("a", cache.Digest{1}, sized(100))
	before := c.Stats()
	c.Put("a", cache.Digest{2}, sized(100))
	g.Expect(c.Stats()).To(Equal(before))
	g.Expect(has(c, "a", 1, now)).To(BeFalse())
	g.Expect(has(c, "a", 2, now)).To(BeTrue())
}

func TestEntryExpires(t *testing.T) {
	g := NewWithT(t)
	c := cache.New(1 << 20)
	c.Put("a", cache.Digest{}, cache.Entry{Expires: now.Add(time.Minute)})
	g.Expect(has(c, "a", 0, now)).To(BeTrue())
	g.Expect(has(c, "a", 0, now.Add(time.Minute))).To(BeFalse())
}

func TestOversizedEntryEvictsNothing(t *testing.T) {
	g := NewWithT(t)
	c := cache.New(10_000)
	c.Put("small", cache.Digest{}, sized(100))
	c.Put("huge", cache.Digest{}, sized(10_000))
	g.Expect(has(c, "small", 0, now)).To(BeTrue())
	g.Expect(has(c, "huge", 0, now)).To(BeFalse())
}

func TestRotationPastTheBudgetStillHits(t *testing.T) {
	g := NewWithT(t)
	const budget, claims, rounds = 1 << 20, 1000, 5
	c, hits := cache.New(budget), 0
	for i := range claims * rounds {
		if name := fmt.Sprint(i % claims); has(c, name, 0, now) {
			hits++
		} else {
			c.Put(name, cache.Digest{}, sized(1000))
		}
		g.Expect(c.Stats().Bytes).To(BeNumerically("<=", budget))
	}
	g.Expect(c.Stats().Evictions).To(BeNumerically(">", 0))
	g.Expect(hits).To(BeNumerically(">", claims), "an LRU cache would have none")
}

// expanded returns a graph as the function gets it: decoded from JSON, in which <, > and & stand as they are.
func expanded(g Gomega) []byte {
	builtin, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	cl := claim.Claim{Name: "a", Namespace: "b"}
	g.Expect(json.Unmarshal([]byte(`{"app": {"image": "a:1", "env": {"B": "$(infra.b.name)", "T": "<é&>"}}, "infra": {"b": {"bucket": {}}}}`), &cl.Spec)).To(Succeed())
	gr, err := expand.Claim(builtin, cl, "")
	g.Expect(err).NotTo(HaveOccurred())
	gr.Nodes[0].Outputs["constant"] = graph.Output{Value: json.RawMessage(`"<&>"`)}
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	g.Expect(enc.Encode(gr)).To(Succeed())
	return text.Bytes()
}

func TestManyGraphsFitAndComeBackTheSame(t *testing.T) {
	g := NewWithT(t)
	const claims = 200
	text := expanded(g)
	var e cache.Entry
	g.Expect(json.Unmarshal(text, &e.Graph)).To(Succeed())
	c := cache.New(claims * len(text)) // Half of what they take unpacked.
	for i := range claims {
		c.Put(fmt.Sprint(i), cache.Digest{}, e)
	}
	for i := range claims {
		got, ok := c.Get(fmt.Sprint(i), cache.Digest{}, now)
		g.Expect(ok).To(BeTrue())
		g.Expect(got).To(Equal(e))
	}
}

func TestBytesAreCloseToTheHeap(t *testing.T) {
	g := NewWithT(t)
	text := expanded(g)
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	c, before := cache.New(64<<20), heap()
	for i := range 2000 {
		var e cache.Entry
		g.Expect(json.Unmarshal(text, &e.Graph)).To(Succeed())
		c.Put(fmt.Sprint(i), cache.Digest{}, e)
	}
	used := heap() - before
	g.Expect(float64(c.Stats().Bytes) / used).To(BeNumerically("~", 1, 0.25))
}
