package engine

import (
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A view is one request, indexed. It implements [driver.View].
type view struct {
	*Engine
	inventory
	req             Request
	name, namespace string
	prior           claim.Status

	nodes            []*node
	byID, byStableID map[string]*node

	// sent holds the objects of the response so far.
	sent map[string]*outgoing

	queries map[string]resource.Query
	// misses counts the times that a query had no answer yet.
	misses int
	// statuses holds those of other claims, by name, once they have been read.
	statuses map[string]claim.Status
	secrets  secrets
	// outputsBytes is the size of the outputs that the status shows.
	outputsBytes int
	// wake is the earliest time at which the answer changes with no event.
	wake time.Time
}

func newView(e *Engine, req Request) *view {
	v := &view{
		Engine: e, req: req, name: req.Claim.Text("metadata", "name"), namespace: req.Claim.Text("metadata", "namespace"),
		prior: claim.StatusOf(req.Claim), queries: map[string]resource.Query{},
	}
	if req.Graph == nil {
		return v
	}
	prior := make(map[string]int, len(v.prior.Nodes))
	for i, s := range v.prior.Nodes {
		prior[s.ID] = i
	}
	nodes := make([]node, len(req.Graph.Nodes))
	v.nodes, v.byID, v.byStableID = make([]*node, len(nodes)), make(map[string]*node, len(nodes)), make(map[string]*node, len(nodes))
	for i, gn := range req.Graph.Nodes {
		n := &nodes[i]
		n.Node.Node, n.driver = gn, e.drivers[gn.Kind]
		if at, ok := prior[gn.ID]; ok {
			n.Prior = v.prior.Nodes[at]
		}
		v.nodes[i], v.byID[n.ID], v.byStableID[n.StableID] = n, n, n
	}
	return v
}

func (v *view) Name() string           { return v.name }
func (v *view) Namespace() string      { return v.namespace }
func (v *view) Claim() resource.Object { return v.req.Claim }
func (v *view) Graph() *graph.Graph    { return v.req.Graph }

func (v *view) Nodes() []*driver.Node {
	nodes := make([]*driver.Node, len(v.nodes))
	for i, n := range v.nodes {
		nodes[i] = &n.Node
	}
	return nodes
}

func (v *view) Node(id string) *driver.Node { return &v.byID[id].Node }

func (v *view) Existing(r claim.ObjectRef) *driver.Object { return v.existing[driver.KeyOf(r)] }

func (v *view) Removed() []*driver.Object {
	var objects []*driver.Object
	for _, stableID := range sortedKeys(v.byNode) {
		if v.byStableID[stableID] == nil {
			objects = append(objects, v.byNode[stableID]...)
		}
	}
	return objects
}

func (v *view) Users(n *driver.Node) []*driver.Node {
	var users []*driver.Node
	for _, objects := range []map[string]*driver.Object{v.existing, v.leaving} {
		for _, o := range objects {
			if !o.Record.DependsOn(n.StableID) {
				continue
			}
			var user *driver.Node
			if now := v.byStableID[o.Record.Node]; now != nil {
				user = &now.Node
			}
			users = append(users, user)
		}
	}
	return users
}

func (v *view) HasOutgoingUsers(n *driver.Node) bool {
	for _, objects := range []map[string]*driver.Object{v.existing, v.leaving} {
		for _, o := range objects {
			if o.Record.DependsOn(n.StableID) && !v.stays(o) {
				return true
			}
		}
	}
	return false
}

func (v *view) RetryToken(n *driver.Node) string { return v.entry(claim.AnnotationRetry, n.ID) }

// ask registers a query, and returns its answer if it has one yet.
func (v *view) ask(q resource.Query) ([]resource.Object, bool) {
	key := q.Key()
	v.queries[key] = q
	found, answered := v.req.Answers[key]
	if !answered {
		v.misses++
	}
	return found, answered
}

func first(found []resource.Object, answered bool) (resource.Object, bool) {
	if len(found) == 0 {
		return nil, answered
	}
	return found[0], true
}

func (v *view) Get(r claim.ObjectRef) (resource.Object, bool) {
	return first(v.ask(resource.Query{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: v.namespace, Name: r.Name}))
}

func (v *view) List(kind claim.ObjectRef, labels map[string]string) ([]resource.Object, bool) {
	return v.ask(resource.Query{APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: v.namespace, Labels: labels})
}

func (v *view) ListCluster(kind claim.ObjectRef, labels map[string]string) ([]resource.Object, bool) {
	return v.ask(resource.Query{APIVersion: kind.APIVersion, Kind: kind.Kind, Labels: labels})
}

// Exported does not ask for an owner that has not named this claim. Crossplane watches what is asked
// for, and names the busiest such object in the claim's condition Responsive, which would show that it exists.
func (v *view) Exported(r graph.SharedRef) (owner resource.Object, secrets []resource.Object, answered bool) {
	secrets, answered = v.ask(resource.Query{APIVersion: "v1", Kind: "Secret", Namespace: r.Namespace, Labels: map[string]string{
		claim.LabelClaim: r.Claim, claim.LabelNode: r.Node, graph.ExportLabel(graph.Qualified(v.namespace, v.name)): "true",
	}})
	if len(secrets) == 0 {
		return nil, nil, answered
	}
	owner, answered = first(v.ask(resource.Query{APIVersion: claim.APIVersion, Kind: claim.Kind, Namespace: r.Namespace, Name: r.Claim}))
	return owner, secrets, answered
}

// Installed asks for a schema, which is large, only while no object of the kind is observed.
func (v *view) Installed(kind claim.ObjectRef) (yes, answered bool) {
	if builtin(kind) || v.observedKinds[kindOf(kind)] {
		return true, true
	}
	schema, answered := v.schema(kind)
	return schema != nil, answered
}

func (v *view) schema(kind claim.ObjectRef) (resource.Object, bool) {
	return first(v.ask(resource.Query{APIVersion: kind.APIVersion, Kind: kind.Kind, Schema: true}))
}

// builtin reports whether every cluster serves a kind.
func builtin(kind claim.ObjectRef) bool {
	group := driver.GroupOf(kind)
	return !strings.Contains(group, ".") || group == "networking.k8s.io"
}

func (v *view) StatusOf(other resource.Object) claim.Status {
	// A list and a single object may have been read at different times.
	key := other.Text("metadata", "namespace") + "/" + other.Text("metadata", "name") + "/" + other.Text("metadata", "resourceVersion")
	status, read := v.statuses[key]
	if !read {
		if status = claim.StatusOf(other.Whole()); v.statuses == nil {
			v.statuses = map[string]claim.Status{}
		}
		v.statuses[key] = status
	}
	return status
}

// entries returns the items of one of the claim's steering annotations.
func (v *view) entries(annotation string) []string {
	text := v.req.Claim.Annotation(annotation)
	if text == "" {
		return nil
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

// entry returns the value of NODE=VALUE in a steering annotation.
func (v *view) entry(annotation, id string) string {
	for _, e := range v.entries(annotation) {
		if value, ok := strings.CutPrefix(e, id+"="); ok {
			return value
		}
	}
	return ""
}
