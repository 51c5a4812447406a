package function

import (
	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A namespaceQuery reads a claim's Namespace from a request, and remembers whether it was asked to.
//
// Until Crossplane has answered, the claim has no graph and all that exists is held. That response is never
// applied, as it has a query that is new.
type namespaceQuery struct {
	name    string
	answers resource.Answers
	asked   bool
}

func (q *namespaceQuery) query() resource.Query {
	return resource.Query{APIVersion: "v1", Kind: "Namespace", Name: q.name}
}

// get returns the Namespace, or nil if it is not known.
func (q *namespaceQuery) get() resource.Object {
	q.asked = true
	if found := q.answers[q.query().Key()]; len(found) > 0 {
		return found[0].Whole()
	}
	return nil
}

// queries returns those of a response with this one, since Crossplane answers and watches only the last response's.
//
// The composer may need all of Crossplane's six calls, so the Namespace cannot have one to itself. While it is
// unanswered, the claim's last graph says what else to ask. Nothing but queries comes from that graph. Without
// one that fits, a reconcile may run out of calls: it then applies nothing, and leaves the graph for the next.
func (q *namespaceQuery) queries(in composer.Request, out composer.Response, last func() *graph.Graph) map[string]resource.Query {
	key := q.query().Key()
	if _, answered := q.answers[key]; !answered {
		if in.Graph, in.Invalid = last(), nil; in.Graph != nil {
			out = composer.Advance(in)
		}
	}
	out.Queries[key] = q.query()
	return out.Queries
}
