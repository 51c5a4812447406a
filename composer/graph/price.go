package graph

import "math"

// A Cost is what a claim's infra entries cost each month, by its environment's rates.
type Cost struct {
	Currency string `json:"currency,omitempty"`
	// Prices holds the known ones by node id, and Unknown the ids of the other entries.
	Prices  map[string]float64 `json:"prices,omitempty"`
	Unknown []string           `json:"unknown,omitempty"`
}

// Total sums the known prices.
func (c Cost) Total() float64 {
	cents := 0.0 // A sum of whole numbers does not depend on their order.
	for _, price := range c.Prices {
		cents += math.Round(price * 100)
	}
	return cents / 100
}
