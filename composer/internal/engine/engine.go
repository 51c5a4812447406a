package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Request is composer.Request, where its fields are described.
type Request struct {
	Claim     resource.Object
	Graph     *graph.Graph
	Invalid   error
	Observed  map[string]resource.Object
	Answers   resource.Answers
	Unwatched bool
	Now       time.Time
	Entropy   [32]byte
	Lazy      bool
}

// Response is composer.Response, where its fields are described.
type Response struct {
	Desired map[string]resource.Object
	Queries map[string]resource.Query
	Status  claim.Status
	Changes []change.Change
	TTL     time.Duration
}

// An Engine releases nodes through their drivers. It keeps nothing between calls.
type Engine struct {
	drivers  map[graph.Kind]driver.Driver
	policies []driver.Policy
	kinds    objectKinds
}

// New returns an engine with a driver for each kind of node, and the policies that are no driver's.
func New(drivers map[graph.Kind]driver.Driver, policies ...driver.Policy) *Engine {
	e := &Engine{drivers: drivers, policies: policies, kinds: objectKinds{}}
	for _, kind := range slices.Sorted(maps.Keys(drivers)) {
		if p, ok := drivers[kind].(driver.Policy); ok {
			e.policies = append(e.policies, p)
		}
		for _, k := range drivers[kind].ObjectKinds() {
			e.kinds[groupKindOf(k.Kind)] = &k
		}
	}
	return e
}

// Advance is composer.Advance.
func (e *Engine) Advance(req Request) Response {
	if err := e.drives(req.Graph); err != nil {
		req.Graph, req.Invalid = nil, err
	}
	r := &reconciler{view: newView(e, req)}
	r.takeInventory()
	r.recallHolds()
	lost := r.findLost()
	r.sent = make(map[string]*outgoing, len(r.existing))
	for key, o := range r.existing {
		r.sent[key] = &outgoing{Object: r.noteUse(r.hold(o)), held: true}
		// An approval that is spent must leave soon, also from an object that is held.
		r.moving = r.moving || o.Record.Protection != nil && o.Record.Protection.Approval != nil
	}
	usages := r.usages
	if req.Graph != nil {
		r.readOutputs()
		r.boundOutputs()
		r.askForReads()
		r.readStandings()
		for _, n := range r.nodes {
			r.advance(n)
		}
		// What a node sends for the sake of older pods can go only once their nodes have been decided.
		for _, n := range r.nodes {
			if n.interim && n.Settled {
				r.advance(n)
			}
		}
		usages = r.retire()
	}
	if problems := r.refusals(); len(problems) > 0 {
		return r.refuse(problems)
	}

	rsp := Response{Desired: make(map[string]resource.Object, len(r.sent)+len(usages)), Queries: r.queries}
	for key, o := range r.sent {
		rsp.Desired[key] = r.manifest(o)
	}
	for key, u := range usages {
		rsp.Desired[key] = r.usageManifest(u)
	}
	r.sendPlaceholders(lost, rsp.Desired)
	rsp.Status, rsp.Changes = escaped(r.report()), r.changes()
	rsp.TTL = r.ttl(rsp.Status)
	return rsp
}

func (e *Engine) drives(g *graph.Graph) error {
	if g == nil {
		return nil
	}
	for _, n := range g.Nodes {
		if e.drivers[n.Kind] == nil {
			return fmt.Errorf("%s is of the kind %q, which has no driver", n.ID, n.Kind)
		}
	}
	return nil
}

// A reconciler is the response in the making. Drivers see only its view.
type reconciler struct {
	*view
	// usagesToCome counts those that the nodes released so far will add.
	usagesToCome int
	// removed holds the nodes that are no longer in the graph.
	removed  []removal
	removing []claim.ObjectRef
	// moving says that something will soon have changed, whatever the phases say.
	moving bool
}

// An outgoing is an object in the response.
type outgoing struct {
	*driver.Object
	// held says that it is sent only to keep it as it is.
	held bool
	// obsolete says that nothing needs it any more.
	obsolete bool
}

func sortedKeys[V any](m map[string]V) []string {
	keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	return keys
}
