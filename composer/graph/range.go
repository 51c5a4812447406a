package graph

// A Range is an address range that a node takes from an output, and that is therefore checked when the node is bound.
type Range struct {
	// Name is the parameter's, and Value its text with references in place.
	Name  string `json:"name"`
	Value string `json:"value"`
	// Routed says that the cluster's network gets a route to it.
	Routed bool `json:"routed,omitempty"`
}
