package composer

import (
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/engine"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A Request is one look at a claim and its cluster.
type Request struct {
	// Claim is the whole object, with its annotations and its last status.
	Claim resource.Object
	// Graph is what the claim expands to. If it could not be expanded, Graph is
	// nil, Invalid says why, and everything that exists is held.
	Graph   *graph.Graph
	Invalid error
	// Observed holds the claim's composed objects, by the keys that they were
	// sent under. Those of other functions are ignored.
	Observed map[string]resource.Object
	// Answers holds the results of the last Response's Queries.
	Answers resource.Answers
	// Unwatched says that an answer may change with no event, so that only a short TTL would show it.
	Unwatched bool
	// Now decides whether deadlines have passed. It is never written anywhere.
	Now time.Time
	// Entropy must be new and secret in each request. Secrets that do not exist yet are generated from it.
	Entropy [32]byte
	// Lazy lets the desired objects have lazy fields, as Observed and Answers always may. See resource.Object.
	Lazy bool
}

// A Response is what the cluster should hold next.
type Response struct {
	// Desired holds every object that should exist, by key. What is left out is deleted.
	Desired map[string]resource.Object
	// Queries must be answered, and Advance called again, until they stop
	// changing. Only then may the response be applied.
	Queries map[string]resource.Query
	Status  claim.Status
	// Changes says what is being done to each node's objects, or waits to be, in
	// the order of the status. It leaves out a node that has none, or whose gate is closed.
	Changes []change.Change
	// TTL is how soon to look again, if no event comes first.
	TTL time.Duration
}

// Advance releases each node whose needs are healthy, holds the rest as they
// were, and retires what nothing needs any more.
func Advance(req Request) Response { return Response(core.Advance(engine.Request(req))) }

// Render returns a node's objects as they are once it is fully released, with
// references to outputs as they were typed, and without the composer's own
// annotations. An object that is named by its content carries a digest of that
// unfilled text, so its name differs in a cluster.
func Render(g *graph.Graph, n *graph.Node) []resource.Object { return core.Render(g, n) }

// RenderStage is Render for one of the steps on the way there: the node's objects that it releases, and then its own.
func RenderStage(g *graph.Graph, n *graph.Node, s graph.Stage) []resource.Object {
	staged := *n
	staged.Objects = slices.Concat(n.Objects, s.Objects)
	var objects []resource.Object
	for i, o := range Render(g, &staged) {
		if i >= len(n.Objects) || slices.Contains(s.Use, n.Objects[i].Key) {
			objects = append(objects, o)
		}
	}
	return objects
}
