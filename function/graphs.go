package function

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/function/internal/cache"
	"github.com/purlin-dev/purlin/function/internal/wire"
	"github.com/purlin-dev/purlin/function/sandbox"
)

// graphs expands claims, and remembers the results by content, so that a
// reconcile of an unchanged claim does not enter CUE.
type graphs struct {
	log     *slog.Logger
	metrics *metrics
	expand  func(sandbox.Catalog, claim.Claim, string) (*graph.Graph, error)

	inputs  inputs
	results *cache.Cache
	flights singleflight.Group
}

// get returns a claim's graph, or why it has none. An error says nothing about the claim, and is not remembered.
//
// Only an expansion can tell that a claim needs its Namespace. That is remembered too, so namespace is called for no other claim.
func (g *graphs) get(ctx context.Context, c claim.Claim, rawInput map[string]any, namespace func() resource.Object, now time.Time) (cache.Entry, error) {
	in := g.inputs.read(rawInput)
	if in.invalid != nil {
		return cache.Entry{Invalid: in.invalid}, nil //nolint:nilerr // A bad input is a result, and holds the claim.
	}
	// Crossplane's own fields change with every composed object, and are no part of the graph.
	c.Spec = maps.Clone(c.Spec)
	delete(c.Spec, "crossplane")
	digest, err := wire.Digest(c.Namespace, c.Name, c.Spec, in.catalog.ID, in.environment)
	if err != nil {
		return cache.Entry{Invalid: fmt.Errorf("cannot read the claim: %w", err)}, nil
	}
	slot := c.Namespace + "/" + c.Name
	e, err := g.lookUp(ctx, slot, digest, c, in, now)
	needs, ok := errors.AsType[*claim.TenantError](e.Invalid)
	if !ok {
		return e, err
	}
	found := namespace()
	if found == nil {
		unseen := fmt.Errorf("the claim needs values from the Namespace %s, which Crossplane has not seen yet", c.Namespace)
		return cache.Entry{Invalid: graph.FloorOf(nil, e.Invalid).Attach(unseen)}, nil
	}
	c.Tenant = needs.Keys.Read(found)
	tenant, _ := json.Marshal(c.Tenant) // It is only text, and keys are sorted.
	return g.lookUp(ctx, slot+tenantSlot, sha256.Sum256(append(digest[:], tenant...)), c, in, now)
}

// tenantSlot ends the slot of a graph that was expanded with its Namespace.
const tenantSlot = "/tenant"

// lastWithTenant returns the graph that a claim had with its Namespace as that was, or nil.
func (g *graphs) lastWithTenant(c claim.Claim, now time.Time) *graph.Graph {
	e, _ := g.results.Last(c.Namespace+"/"+c.Name+tenantSlot, now)
	return e.Graph
}

// lookUp returns the entry with a digest, and expands the claim if its slot has another.
func (g *graphs) lookUp(ctx context.Context, slot string, digest cache.Digest, c claim.Claim, in *input, now time.Time) (cache.Entry, error) {
	e, hit := g.results.Get(slot, digest, now)
	if g.metrics.lookedUp(hit); hit {
		return e, nil
	}

	// The work outlives a call that gives up, so that the next finds it done.
	flight := g.flights.DoChan(string(digest[:]), func() (any, error) {
		if e, ok := g.results.Get(slot, digest, now); ok { // A flight has landed since we looked.
			return e, nil
		}
		e, err := g.evaluate(c, in, now)
		if err == nil {
			g.results.Put(slot, digest, e)
		}
		return e, err
	})
	select {
	case r := <-flight:
		return r.Val.(cache.Entry), r.Err
	case <-ctx.Done():
		return cache.Entry{}, ctx.Err()
	}
}

func (g *graphs) evaluate(c claim.Claim, in *input, now time.Time) (e cache.Entry, err error) {
	outcome := expansionAborted
	defer func(start time.Time) {
		if r := recover(); r != nil {
			logPanic(g.log, "cannot expand claim", r)
			e.Invalid = errors.New("purlin failed to expand this claim; its log has the stack")
		}
		if outcome == expansionAborted {
			e.Expires = now.Add(sandbox.RetryAfter)
		}
		g.metrics.expanded(outcome, time.Since(start))
	}(time.Now())

	e.Graph, e.Invalid = g.expand(in.catalog, c, in.environment)
	switch {
	case e.Invalid == nil || errors.As(e.Invalid, new(*claim.TenantError)):
		outcome = expansionOK
	case errors.Is(e.Invalid, sandbox.ErrUnavailable):
		outcome, err = expansionUnavailable, e.Invalid
	case !errors.As(e.Invalid, new(*sandbox.LimitError)):
		outcome = expansionInvalid
	}
	return e, err
}
