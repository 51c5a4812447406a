// Package sandboxed loads catalogs and expands claims for the command line, within the function's limits.
//
// CUE cannot be interrupted, so a user's catalog is evaluated in the function's sandbox first.
// Only what has ended there is evaluated in this process.
package sandboxed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/function/sandbox"
)

// Load is catalog.Load.
func Load(files catalog.Files) (*catalog.Catalog, error) {
	if len(files) > 0 {
		pool := take()
		defer put(pool)
		if err := pool.Load(textOf(files.WithLibrary())); stopped(err) {
			return nil, withLog(err)
		}
	}
	return catalog.Load(files)
}

// Expand is expand.Claim for a new claim. An error that is not claim.Problems says that the evaluation did not end.
func Expand(c *catalog.Catalog, cl claim.Claim, environment string) (*graph.Graph, error) {
	// Under the built-in catalog, the limits on a claim bound the work.
	if files := c.Files(); files != nil {
		pool := take()
		defer put(pool)
		if g, err := pool.Expand(textOf(files), cl, environment); err == nil || stopped(err) {
			return graph.AsNew(g, withLog(err))
		}
		// The sandbox gives problems only as text, with no paths to find their lines by.
	}
	return graph.AsNew(expand.Claim(c, cl, environment))
}

func stopped(err error) bool {
	return errors.As(err, new(*sandbox.LimitError)) || errors.Is(err, sandbox.ErrUnavailable)
}

func withLog(err error) error {
	if limit, ok := errors.AsType[*sandbox.LimitError](err); ok && limit.Log != "" {
		return fmt.Errorf("%w\n%s", err, limit.Log)
	}
	return err
}

func textOf(files catalog.Files) sandbox.Catalog {
	digest := sha256.New()
	fmt.Fprint(digest, files) // It sorts a map's keys.
	return sandbox.Catalog{ID: string(digest.Sum(nil)), Files: files}
}

// idle holds a pool for each caller at a time, since one pool has a catalog's claims take turns.
// Their children end with this process.
var idle struct {
	sync.Mutex
	pools []*sandbox.Pool
}

func take() *sandbox.Pool {
	idle.Lock()
	defer idle.Unlock()
	if len(idle.pools) == 0 {
		return sandbox.NewPool(slog.New(slog.DiscardHandler), sandbox.DefaultLimits)
	}
	last := len(idle.pools) - 1
	pool := idle.pools[last]
	idle.pools = idle.pools[:last]
	return pool
}

func put(pool *sandbox.Pool) {
	idle.Lock()
	defer idle.Unlock()
	idle.pools = append(idle.pools, pool)
}
