package release

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Request is composer.Request, where its fields are described.
type Request struct {
	Claim    resource.Object
	Graph    *graph.Graph
	Invalid  error
	Observed map[string]resource.Object
	Answers  resource.Answers
	Now      time.Time
}

// Response is composer.Response, where its fields are described.
type Response struct {
	Desired map[string]resource.Object
	Queries map[string]resource.Query
	Status  claim.Status
	TTL     time.Duration
}

// A pass is the state of one call to Advance.
type pass struct {
	Request
	name, namespace string
	prior           claim.Status
	priorNodes      map[string]claim.NodeStatus
	queries         map[string]resource.Query

	// existing holds our objects as they are, by key, and have the same by origin.
	existing map[string]*object
	have     map[string][]*object
	// leaving holds objects that were dropped, and are not gone yet.
	leaving map[string]*object
	usages  map[string]usage
	kinds   map[claim.ObjectRef]bool

	nodes    []*node
	byID     map[string]*node
	byOrigin map[string]*node
	// renamed maps a removed origin to the new node that looks like it, and back.
	renamed map[string]string

	// sent is the response in the making.
	sent map[string]*object
	// removed holds the status of nodes that are no longer in the graph.
	removed  []claim.NodeStatus
	removing []claim.ObjectRef
	// secrets holds the sensitive values that were read, to keep them out of status.
	secrets []string
	// tidying says that something is still to be dropped, and soon will be.
	tidying bool
	// wake is the earliest time at which the answer changes with no event.
	wake time.Time
}

// Advance is composer.Advance.
func Advance(req Request) Response {
	p := newPass(req)
	p.survey()
	for _, key := range sortedKeys(p.existing) {
		p.sent[key] = p.hold(p.existing[key])
	}
	usages := p.usages
	if p.Graph != nil {
		for _, n := range p.nodes {
			p.advance(n)
		}
		for _, n := range p.nodes {
			p.narrow(n)
		}
		usages = p.retire()
	}

	rsp := Response{Desired: make(map[string]resource.Object, len(p.sent)+len(usages)), Queries: p.queries}
	for key, o := range p.sent {
		rsp.Desired[key] = o.manifest()
	}
	for key, u := range usages {
		rsp.Desired[key] = u.manifest(p.name)
	}
	rsp.Status = p.report()
	rsp.TTL = p.ttl(rsp.Status)
	return rsp
}

func newPass(req Request) *pass {
	p := &pass{
		Request: req, name: req.Claim.Text("metadata", "name"), namespace: req.Claim.Text("metadata", "namespace"),
		prior: claim.StatusOf(req.Claim), priorNodes: map[string]claim.NodeStatus{}, queries: map[string]resource.Query{},
		existing: map[string]*object{}, have: map[string][]*object{}, leaving: map[string]*object{}, usages: map[string]usage{},
		kinds: map[claim.ObjectRef]bool{}, byID: map[string]*node{}, byOrigin: map[string]*node{}, renamed: map[string]string{},
		sent: map[string]*object{},
	}
	for _, n := range p.prior.Nodes {
		p.priorNodes[n.ID] = n
	}
	if req.Graph != nil {
		for _, gn := range req.Graph.Nodes {
			n := &node{Node: gn, prior: p.priorNodes[gn.ID]}
			p.nodes, p.byID[n.ID], p.byOrigin[n.Origin] = append(p.nodes, n), n, n
		}
	}
	return p
}

// ask registers a query, and returns its answer if it has one yet. A response
// with an unanswered query is never applied, so a caller that gets none need
// only go on asking for whatever else it will want.
func (p *pass) ask(q resource.Query) ([]resource.Object, bool) {
	key := q.Key()
	p.queries[key] = q
	found, answered := p.Answers[key]
	return found, answered
}

// get asks for one object in the claim's namespace. Nothing that a claim says
// ever picks the namespace of a query.
func (p *pass) get(r claim.ObjectRef) (resource.Object, bool) {
	found, answered := p.ask(resource.Query{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: p.namespace, Name: r.Name})
	if len(found) == 0 {
		return nil, answered
	}
	return found[0], true
}

// list asks for the objects of a kind in the claim's namespace.
func (p *pass) list(kind claim.ObjectRef, labels map[string]string) ([]resource.Object, bool) {
	return p.ask(resource.Query{APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: p.namespace, Labels: labels})
}

// installed reports whether the cluster serves a kind. A schema is large, so it
// is asked for only while no object of the kind is observed.
func (p *pass) installed(r claim.ObjectRef) (yes, answered bool) {
	if group := groupOf(r); !strings.Contains(group, ".") || group == "networking.k8s.io" || p.kinds[kindOf(r)] {
		return true, true
	}
	found, answered := p.ask(resource.Query{APIVersion: r.APIVersion, Kind: r.Kind, Schema: true})
	return len(found) > 0, answered
}

func (p *pass) serves(r claim.ObjectRef) bool {
	yes, _ := p.installed(r)
	return yes
}

// entries returns the items of one of the claim's steering annotations.
func (p *pass) entries(annotation string) []string {
	return strings.FieldsFunc(p.Claim.Annotation(annotation), func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

// entry returns the value of NODE=VALUE in a steering annotation.
func (p *pass) entry(annotation, id string) string {
	for _, e := range p.entries(annotation) {
		if value, ok := strings.CutPrefix(e, id+"="); ok {
			return value
		}
	}
	return ""
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
