package graph

// An Edition is a node's objects under an earlier set of built-in defaults.
// Editions are numbered from zero. A workload stays at the one that it was
// released with until its pods change anyway, so that an upgrade rolls none.
type Edition struct {
	// Until is the first edition in which the objects differ from these.
	Until   int      `json:"until"`
	Objects []Object `json:"objects"`
	Stages  []Stage  `json:"stages,omitempty"`
}

// At returns the node as it is in an edition before its own.
func (n *Node) At(edition int) *Node {
	at := *n
	at.Edition, at.Earlier = edition, nil
	for _, e := range n.Earlier {
		if edition < e.Until {
			at.Objects, at.Stages = e.Objects, e.Stages
			break
		}
	}
	return &at
}
