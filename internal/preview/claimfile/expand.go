package claimfile

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/sandboxed"
)

// expandAll gives each claim its graph or its problems. It stops at the first that gets neither.
func (r Reader) expandAll(claims []Claim, known *namespaces) error {
	group, ctx := errgroup.WithContext(context.Background())
	var taken atomic.Int64
	for range runtime.GOMAXPROCS(0) { // A lasting goroutine keeps the deep stack that CUE needs.
		group.Go(func() error {
			for i := taken.Add(1) - 1; i < int64(len(claims)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				if len(claims[i].Problems) > 0 {
					continue
				}
				if err := r.expand(&claims[i], known); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (r Reader) expand(c *Claim, known *namespaces) (err error) {
	// A panic would let the group's Wait return while it unwinds, and the command could then succeed.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s: purlin failed on this claim; please report it: %v\n%s", c.Position(), p, debug.Stack())
		}
	}()
	c.Graph, err = sandboxed.Expand(r.Catalog, c.Claim, r.Environment)
	if needs, ok := errors.AsType[*claim.TenantError](err); ok {
		var unknown error
		if c.Tenant, unknown = known.tenant(c, needs.Keys); unknown != nil {
			err = unknown
		} else if c.Tenant != nil {
			c.Graph, err = sandboxed.Expand(r.Catalog, c.Claim, r.Environment)
		}
	}
	if err != nil && !errors.As(err, &c.Problems) {
		return fmt.Errorf("%s: %w", c.Position(), err)
	}
	if breaching, ok := errors.AsType[*graph.BreachError](err); ok && r.Tolerant {
		c.Graph, c.Problems = breaching.Graph, nil
	}
	if c.Graph != nil {
		c.Graph.Hosts = known.allowedHosts(c)
	}
	c.Problems = c.Locate(c.Problems)
	return nil
}
