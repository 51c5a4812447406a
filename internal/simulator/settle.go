package simulator

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
)

// maxRounds is far more than the deepest claim takes.
const maxRounds = 2000

// A Step is one round: the controllers have finished what they were doing, and
// the composer has done all that it can about it.
type Step struct {
	// Events are those of the claim's objects.
	Events []Event
	// Status is that of the claim after the step.
	Status claim.Status
}

// Settle runs the cluster with no faults until nothing moves, and returns the
// steps as the named claim saw them. With approve, each change that asks for
// approval gets it in the step after, but not again if it then fails.
func (c *Cluster) Settle(name string, approve bool) ([]Step, error) {
	steps, err := c.settle(approve)
	return steps[name], err
}

// settle returns the steps of every claim, by name.
func (c *Cluster) settle(approve bool) (map[string][]Step, error) {
	steps, approved := map[string][]Step{}, map[string]bool{}
	for round := range maxRounds {
		start, moved := len(c.Log), round == 0
		if round > 0 {
			for c.Tick(nil) {
				moved = true
			}
			for _, name := range slices.Sorted(maps.Keys(c.claims)) {
				moved = approve && c.approveAll(name, approved) || moved
			}
		}
		wrote, err := c.reconcileAll()
		if err != nil || !moved && !wrote {
			return steps, err
		}
		events := map[string][]Event{}
		for _, e := range c.Log[start:] {
			name := e.Object.Label(claim.LabelClaim)
			events[name] = append(events[name], e)
		}
		for name := range c.claims {
			steps[name] = append(steps[name], Step{Events: events[name], Status: c.Status(name)})
		}
	}
	return steps, errors.New("the simulation did not settle")
}

// reconcileAll reconciles every claim until none writes.
func (c *Cluster) reconcileAll() (wrote bool, err error) {
	for range maxRounds {
		again := false
		for _, name := range slices.Sorted(maps.Keys(c.claims)) {
			r, err := c.Reconcile(name, Faults{})
			if err != nil {
				return wrote, err
			}
			again = again || r.Wrote
		}
		if !again {
			return wrote, nil
		}
		wrote = true
	}
	return wrote, errors.New("the composer does not stop writing")
}

func (c *Cluster) approveAll(name string, approved map[string]bool) bool {
	given := c.Get(claim.Kind, name).Annotation(claim.AnnotationApprove)
	tokens := given
	for _, n := range c.Status(name).Nodes {
		if change := name + "/" + n.ID + n.Revision + n.Reason; n.Approval != "" && !approved[change] {
			approved[change] = true
			tokens = strings.TrimPrefix(tokens+","+n.Approval, ",")
		}
	}
	if tokens != given {
		c.Annotate(name, claim.AnnotationApprove, tokens)
	}
	return tokens != given
}
