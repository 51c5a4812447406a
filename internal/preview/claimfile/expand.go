package claimfile

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/sandboxed"
)

// expandAll gives each claim its graph or its problems. It stops at the first that gets neither.
func (r Reader) expandAll(claims []Claim) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range claims {
		if len(claims[i].Problems) == 0 && ctx.Err() == nil {
			group.Go(func() error { return r.expand(&claims[i]) })
		}
	}
	return group.Wait()
}

func (r Reader) expand(c *Claim) (err error) {
	// A panic would let the group's Wait return while it unwinds, and the command could then succeed.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s: purlin failed on this claim; please report it: %v\n%s", c.Position(), p, debug.Stack())
		}
	}()
	if c.Graph, err = sandboxed.Expand(r.Catalog, c.Claim, r.Environment); err != nil && !errors.As(err, &c.Problems) {
		return fmt.Errorf("%s: %w", c.Position(), err)
	}
	if breaching, ok := errors.AsType[*graph.BreachError](err); ok && r.Tolerant {
		c.Graph, c.Problems = breaching.Graph, nil
	}
	c.Problems = c.Locate(c.Problems)
	return nil
}
