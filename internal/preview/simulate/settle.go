package simulate

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// maxRounds is far more than the deepest claim takes.
const maxRounds = 2000

const pastAnyDeadline = 365 * 24 * time.Hour

// A Step is one round: the controllers have finished what they were doing, and
// the composer has done all that it can about it.
type Step struct {
	// Events are those of the claim's objects.
	Events []Event
	// Status is that of the claim after the step.
	Status claim.Status
	// Partial says that Status has only the nodes of one band. The others are as they were.
	Partial bool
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
	return c.rounds(approve, map[string]bool{}, true)
}

// rounds runs until nothing moves. With banded, deep claims go ahead in bands after the first round.
func (c *Cluster) rounds(approve bool, approved map[string]bool, banded bool) (map[string][]Step, error) {
	steps := map[string][]Step{}
	for round := range maxRounds {
		moved := round == 0
		if round == 1 && banded {
			for _, name := range slices.Sorted(maps.Keys(c.claims)) {
				ahead, err := c.rollOutBands(name, approve, approved)
				if steps[name] = append(steps[name], ahead...); err != nil {
					return steps, err
				}
				moved = moved || len(ahead) > 0
			}
		}
		start := len(c.Log)
		moved = round > 0 && c.runOthers(approve, approved) || moved
		wrote, err := c.reconcileAll()
		if err == nil && !moved && !wrote && c.timeToWait() > 0 {
			c.Now = c.Now.Add(c.timeToWait())
			wrote, err = c.reconcileAll()
		}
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

// runOthers gives the controllers their turn, and then the approver, and reports whether either did anything.
func (c *Cluster) runOthers(approve bool, approved map[string]bool) (moved bool) {
	for c.Tick(nil) {
		moved = true
	}
	for _, name := range slices.Sorted(maps.Keys(c.claims)) {
		moved = approve && c.approveAll(name, approved) || moved
	}
	return moved
}

// handoverWait is longer than a step in a change of ports, or a takeover, waits for proxies. Nothing else needs the clock to go on.
const handoverWait = 5 * time.Second

func handsOver(service resource.Object) bool {
	return service.Annotation(claim.AnnotationHandover) != ""
}

func waitsForProxies(cl resource.Object) bool {
	return slices.ContainsFunc(cl.List("status", "nodes"), func(n resource.Object) bool { return n.Text("reason") == "HandingOver" })
}

// timeToWait returns how far the clock must go on for what only time can end, or zero.
func (c *Cluster) timeToWait() time.Duration {
	switch {
	case c.hopeless:
		return pastAnyDeadline
	case slices.ContainsFunc(c.List("Service"), handsOver) || slices.ContainsFunc(c.List(claim.Kind), waitsForProxies):
		return handoverWait
	}
	return 0
}

// reconcileAll reconciles every claim until none writes.
func (c *Cluster) reconcileAll() (wrote bool, err error) {
	for range maxRounds {
		again := false
		for _, name := range slices.Sorted(maps.Keys(c.claims)) {
			start := len(c.Log)
			r, err := c.Reconcile(name, Faults{})
			if err != nil {
				return wrote, err
			}
			c.fetchAtOnce(c.Log[start:])
			again, c.Changes[name] = again || r.Wrote, append(c.Changes[name], r.Response.Changes...)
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
