package function

import (
	"crypto/sha256"
	"encoding/json"
	"maps"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

const (
	cachedGraphs   = 10_000
	cachedCatalogs = 8
)

type contentKey [sha256.Size]byte

type expanded struct {
	graph *graph.Graph
	err   error
}

// graphs expands claims, and remembers the results by content, so that a
// reconcile of an unchanged claim does not enter CUE.
type graphs struct {
	results  *lru.Cache[contentKey, expanded]
	catalogs *lru.Cache[contentKey, *catalog.Catalog]
}

func newGraphs() *graphs {
	g := &graphs{}
	g.results, _ = lru.New[contentKey, expanded](cachedGraphs) // New fails only on a size below one.
	g.catalogs, _ = lru.New[contentKey, *catalog.Catalog](cachedCatalogs)
	return g
}

func (g *graphs) expand(c claim.Claim, input map[string]any) (*graph.Graph, error) {
	// Crossplane's own fields change with every composed object, and are no part of the graph.
	c.Spec = maps.Clone(c.Spec)
	delete(c.Spec, "crossplane")
	key, err := keyOf(c, input)
	if err != nil {
		return nil, err
	}
	e, ok := g.results.Get(key)
	if !ok {
		e.graph, e.err = g.evaluate(c, input)
		g.results.Add(key, e)
	}
	return e.graph, e.err
}

func (g *graphs) evaluate(c claim.Claim, raw map[string]any) (*graph.Graph, error) {
	in, err := readInput(raw)
	if err != nil {
		return nil, err
	}
	cat, err := g.catalog(in.Catalog)
	if err != nil {
		return nil, err
	}
	return cat.Expand(c, in.Environment)
}

func (g *graphs) catalog(files catalog.Files) (*catalog.Catalog, error) {
	if files == nil {
		return catalog.Builtin()
	}
	key, err := keyOf(files)
	if err != nil {
		return nil, err
	}
	if c, ok := g.catalogs.Get(key); ok {
		return c, nil
	}
	c, err := catalog.Load(files)
	if err == nil {
		g.catalogs.Add(key, c)
	}
	return c, err
}

func keyOf(parts ...any) (contentKey, error) {
	text, err := json.Marshal(parts)
	return sha256.Sum256(text), err
}
