// Package simulate runs the real composer against an in-memory cluster.
//
// Everything around the composer here is a stand-in: Crossplane, the API
// server, the garbage collector, tofu-controller and the other controllers.
// Each keeps the traps of the real one that the composer must survive.
// `purlin simulate`, `purlin diff` and the randomised tests are built on it.
package simulate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/change"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A Cluster is one namespace of a simulated cluster. The objects in it are
// never changed in place, so a caller may keep them.
type Cluster struct {
	Namespace string
	Now       time.Time
	// Fails says whether an object's apply, rollout, run or destroy fails. Nil is never.
	Fails func(o resource.Object) bool
	// Output makes up a Terraform output. Nil gives each a fixed placeholder.
	Output func(terraform resource.Object, name string, sensitive bool) any
	// Controllers holds stand-ins for more kinds, each of which returns an object's
	// next status. A kind whose entry is nil has no status.
	Controllers map[string]func(o resource.Object) resource.Object
	// Uninstalled holds the kinds that have no CRD.
	Uninstalled []string
	// Source is the revision that the namespace's sources of modules have.
	Source string
	// SourceDeleted says that those sources are gone, and SourceUnreachable that nothing more can be fetched.
	SourceDeleted, SourceUnreachable bool
	// Replaces says whether the step from what a module last applied to what it plans replaces its resource. Nil is never.
	Replaces func(applied, planned Module) bool
	// Restless says that no plan is ever empty, as with a module that calls timestamp().
	Restless bool
	// SensitiveOutputs holds the outputs that the modules mark sensitive.
	SensitiveOutputs []string
	// Advance is the composer. New sets it to composer.Advance.
	Advance func(composer.Request) composer.Response
	// Log holds all that has happened.
	Log []Event
	// Changes holds, by claim, each change that the composer reported while the cluster settled.
	Changes map[string][]change.Change

	// namespaces holds every namespace of the cluster by name, once it has more than this one.
	namespaces map[string]*Cluster

	objects map[id]resource.Object
	// cache is what Crossplane's informers have seen.
	cache map[id]resource.Object
	// applied is what Crossplane last applied to each object.
	applied map[id]resource.Object
	claims  map[string]*composite
	runs    map[id]*run
	states  map[string]*state
	// described holds the pods that each workload was last seen to want.
	described map[id]description
	// outputs holds what the graphs have declared, by Secret and key.
	outputs map[claim.SecretKey][]graph.Output
	// sources holds those that the graphs have named, and revisions each Source by its digest.
	sources   map[claim.ObjectRef]bool
	revisions map[string]string
	serial    int
	// calls counts those of the composer, and stands in for its entropy.
	calls int
	// hopeless says that a node will never be healthy, so only a deadline ends its release.
	hopeless bool
	// used holds what a Usage named at the start of the tick.
	used map[id]bool
	// focus holds the objects that are listed and that move, while a band is rolled out.
	focus map[id]bool
	// unbanded turns bands off, and nodesRead counts the composer's work. Tests compare the two ways by them.
	unbanded  bool
	nodesRead int
}

type id struct{ kind, name string }

func idOf(r claim.ObjectRef) id { return id{r.Kind, r.Name} }

// An Action is something that happened to an object.
type Action string

// The actions.
const (
	Created Action = "created"
	// Changed is any write by Crossplane, be it only to an annotation.
	Changed Action = "changed"
	// Deleted is the request; Gone is when the object has left.
	Deleted Action = "deleted"
	Gone    Action = "gone"
	// Applied and Destroyed are what Terraform did in the cloud.
	Applied   Action = "applied"
	Destroyed Action = "destroyed"
)

// An Event is one action. Before is set for Changed.
type Event struct {
	Action         Action
	Object, Before resource.Object
	// Plan is the UID of the Secret that showed what was Applied, and LostData says that it lost some.
	Plan     string
	LostData bool
}

// Node returns the id of the node that the object belongs to.
func (e Event) Node() string { return e.Object.Label(claim.LabelNode) }

// New returns an empty namespace.
func New(namespace string) *Cluster {
	c := &Cluster{
		Namespace: namespace, Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Source: "v1", Advance: composer.Advance, Changes: map[string][]change.Change{},
		objects: map[id]resource.Object{}, cache: map[id]resource.Object{}, applied: map[id]resource.Object{},
		claims: map[string]*composite{}, runs: map[id]*run{}, states: map[string]*state{}, outputs: map[claim.SecretKey][]graph.Output{},
		sources: map[claim.ObjectRef]bool{}, revisions: map[string]string{}, described: map[id]description{},
	}
	c.Put(newObject("v1", "Namespace", namespace))
	c.Put(defaultStorageClass())
	return c
}

func newObject(apiVersion, kind, name string) resource.Object {
	return resource.Object{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name}}
}

// Get returns an object, or nil.
func (c *Cluster) Get(kind, name string) resource.Object { return c.objects[id{kind, name}] }

// List returns the objects of a kind, or of every kind for "", sorted.
func (c *Cluster) List(kind string) []resource.Object {
	keys := maps.Keys(c.objects)
	if c.focus != nil {
		keys = maps.Keys(c.focus)
	}
	var found []id
	for key := range keys {
		if (kind == "" || key.kind == kind) && c.objects[key] != nil {
			found = append(found, key)
		}
	}
	slices.SortFunc(found, id.compare)
	var list []resource.Object
	for _, key := range found {
		list = append(list, c.objects[key])
	}
	return list
}

func (a id) compare(b id) int {
	return cmp.Or(strings.Compare(a.kind, b.kind), strings.Compare(a.name, b.name))
}

func sorted(objects map[id]resource.Object) []id {
	return slices.SortedFunc(maps.Keys(objects), id.compare)
}

// Put stores an object as it is, giving it a UID if it has none.
func (c *Cluster) Put(o resource.Object) resource.Object {
	c.serial++
	o = With(o, strconv.Itoa(c.serial), "metadata", "resourceVersion")
	if o.UID() == "" {
		o.Set("uid-"+strconv.Itoa(c.serial), "metadata", "uid")
		o.Set(float64(1), "metadata", "generation")
		o.Set(c.timestamp(), "metadata", "creationTimestamp")
	}
	if c.objects[idOf(o.Ref())] = o; c.focus != nil {
		c.focus[idOf(o.Ref())] = true
	}
	return o
}

// With returns a copy of o with a value at path, or without the field if value is nil.
func With(o resource.Object, value any, path ...string) resource.Object {
	out := resource.Object{}
	maps.Copy(out, o)
	switch {
	case len(path) > 1:
		out[path[0]] = map[string]any(With(o.Map(path[0]), value, path[1:]...))
	case value == nil:
		delete(out, path[0])
	default:
		out[path[0]] = value
	}
	return out
}

func nextGeneration(o resource.Object) resource.Object {
	return With(o, float64(o.Generation()+1), "metadata", "generation")
}

func (c *Cluster) timestamp() string { return c.Now.Format(time.RFC3339) }

// Delete asks for an object's deletion, and reports whether that was allowed.
// One that has a controller stays until that has finished with it.
func (c *Cluster) Delete(kind, name string) bool {
	o := c.Get(kind, name)
	if o == nil || o.Terminating() {
		return true
	}
	if o.Label(claim.LabelInUse) != "" && c.inUse()[id{kind, name}] {
		return false
	}
	c.Log = append(c.Log, Event{Action: Deleted, Object: o})
	if controllers[kind] == nil {
		c.remove(o)
		return true
	}
	c.Put(nextGeneration(With(o, c.timestamp(), "metadata", "deletionTimestamp")))
	return true
}

func (c *Cluster) remove(o resource.Object) {
	key := idOf(o.Ref())
	delete(c.objects, key)
	delete(c.applied, key)
	delete(c.runs, key)
	c.Log = append(c.Log, Event{Action: Gone, Object: o})
}

func (c *Cluster) fails(o resource.Object) bool { return c.Fails != nil && c.Fails(o) }
