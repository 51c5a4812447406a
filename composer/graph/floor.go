package graph

import "errors"

// A Floor is the protection that an environment gives every node, whatever the claim says.
type Floor struct {
	// Retain keeps all that holds data.
	Retain bool `json:"retain,omitempty"`
}

// Retains reports whether the floor keeps what a node made. Cloud roles hold no data, and always go.
func (f Floor) Retains(stableID string) bool { return f.Retain && EntryOf(stableID) != Identity }

// A FloorError is why a claim has no graph, along with its environment's floor, which holds all the same.
type FloorError struct {
	Floor Floor
	Err   error
}

func (e *FloorError) Error() string { return e.Err.Error() }
func (e *FloorError) Unwrap() error { return e.Err }

// Attach returns err with the floor, if there is one.
func (f Floor) Attach(err error) error {
	if f == (Floor{}) {
		return err
	}
	return &FloorError{Floor: f, Err: err}
}

// FloorOf returns the floor in either result of an expansion.
func FloorOf(g *Graph, err error) Floor {
	if g != nil {
		return g.Floor
	}
	if e, ok := errors.AsType[*FloorError](err); ok {
		return e.Floor
	}
	return Floor{}
}
