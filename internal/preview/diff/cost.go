package diff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/preview/fielddiff"
)

// A Cost says how a claim's monthly price changes.
type Cost struct {
	Currency string `json:"currency,omitempty"`
	// Change sums the differences of the prices that are known on both sides.
	Change float64 `json:"change"`
	// Total sums the known prices of the new side, and Unknown lists its other entries.
	Total   float64  `json:"total"`
	Unknown []string `json:"unknown,omitempty"`
	Prices  []Price  `json:"prices"`
}

// A Price is that of an entry, where it changes or may. It is 0 on a side that lacks the entry, and nil where it is not known.
type Price struct {
	Node string   `json:"node"`
	From *float64 `json:"from"`
	To   *float64 `json:"to"`
	// Retained says that the entry leaves the claim, and what it made is still paid for.
	Retained bool `json:"retained,omitempty"`
}

// costOf returns nil if neither side has rates, or if no price can change.
func costOf(before, after *graph.Graph, nodes []Node) *Cost {
	if before.Cost == nil && after.Cost == nil {
		return nil
	}
	c := &Cost{Currency: cmp.Or(after.Cost, before.Cost).Currency}
	if after.Cost != nil {
		c.Total, c.Unknown = after.Cost.Total(), after.Cost.Unknown
	}
	for _, pair := range pricedNodes(before, after) {
		p := Price{Node: cmp.Or(pair[1], pair[0]).ID, From: priceIn(before, pair[0], c.Currency), To: priceIn(after, pair[1], c.Currency)}
		node := Node{Change: Affected}
		if i := slices.IndexFunc(nodes, func(n Node) bool { return n.ID == p.Node }); i >= 0 {
			node = nodes[i]
		}
		if p.Retained = pair[1] == nil && slices.ContainsFunc(node.Effects, func(e Effect) bool { return e.Kind == Retain }); p.Retained {
			p.To = p.From
		}
		known := p.From != nil && p.To != nil
		if known {
			c.Change = math.Round((c.Change+*p.To-*p.From)*100) / 100
		}
		if amount(p.From) != amount(p.To) || p.Retained || !known && node.Change != Affected {
			c.Prices = append(c.Prices, p)
		}
	}
	if len(c.Prices) == 0 {
		return nil
	}
	return c
}

// pricedNodes returns the old and the new node of each entry that either side has tried to price.
func pricedNodes(before, after *graph.Graph) [][2]*graph.Node {
	pairs, priced := map[string][2]*graph.Node{}, map[string]bool{}
	for side, g := range []*graph.Graph{before, after} {
		for _, n := range g.Nodes {
			pair := pairs[n.StableID]
			pair[side] = n
			if pairs[n.StableID] = pair; g.Cost == nil {
				continue
			}
			if _, known := g.Cost.Prices[n.ID]; known || slices.Contains(g.Cost.Unknown, n.ID) {
				priced[n.StableID] = true
			}
		}
	}
	var all [][2]*graph.Node
	for _, id := range slices.Sorted(maps.Keys(priced)) {
		all = append(all, pairs[id])
	}
	return all
}

func priceIn(g *graph.Graph, n *graph.Node, currency string) *float64 {
	if n == nil || n.Kind.IsShared() {
		return new(0.0)
	}
	if g.Cost == nil || g.Cost.Currency != currency || slices.Contains(g.Cost.Unknown, n.ID) {
		return nil
	}
	return new(g.Cost.Prices[n.ID])
}

func amount(price *float64) string {
	if price == nil {
		return "unknown"
	}
	return fmt.Sprintf("%.2f", *price)
}

func (c *Cost) unpriced() int {
	return len(slices.DeleteFunc(slices.Clone(c.Prices), func(p Price) bool { return p.From != nil && p.To != nil }))
}

func monthly(change float64, currency string) string {
	return strings.TrimSpace(fmt.Sprintf("%+.2f %s", change+0, currency)) + " a month"
}

func (c *Cost) summary() string {
	text := fmt.Sprintf("%s, to %.2f", monthly(c.Change, c.Currency), c.Total)
	if len(c.Unknown) > 0 {
		text += ", with no price for " + strings.Join(c.Unknown, ", ")
	}
	return text
}

func (c *Cost) write(p *fielddiff.Page, indent string) {
	if c == nil {
		return
	}
	p.Wrap(indent+"cost: ", c.summary())
	for _, price := range c.Prices {
		if price.Retained {
			p.Line("%s      %s: %s, still paid for since it is retained", indent, price.Node, amount(price.From))
		} else {
			p.Line("%s      %s: %s -> %s", indent, price.Node, amount(price.From), amount(price.To))
		}
	}
}

// costConclusion sums the changes in each currency. It is empty if no price can change.
func (r Report) costConclusion() string {
	changes, unpriced := map[string]float64{}, 0
	for _, c := range r.Claims {
		if c.Cost != nil {
			changes[c.Cost.Currency] += math.Round(c.Cost.Change * 100)
			unpriced += c.Cost.unpriced()
		}
	}
	var parts []string
	for _, currency := range slices.Sorted(maps.Keys(changes)) {
		parts = append(parts, monthly(changes[currency]/100, currency))
	}
	if unpriced > 0 {
		parts = append(parts, fmt.Sprintf("and %d unknown", unpriced))
	}
	if len(parts) == 0 {
		return ""
	}
	return " Cost: " + strings.Join(parts, ", ") + "."
}
