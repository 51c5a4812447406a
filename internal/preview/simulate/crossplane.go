package simulate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

// maxCalls is how often Crossplane calls a function in one reconcile.
const maxCalls = 6

// Faults are what can go wrong in one reconcile. The zero value has none.
type Faults struct {
	// Stale says whether the cache lags behind an object.
	Stale func(o resource.Object) bool
	// Refuses says whether the API server finds an object invalid. The rest are still applied.
	Refuses func(o resource.Object) bool
	// Cut returns the keys that are applied before an error ends the reconcile,
	// with no status written.
	Cut func(keys []string) []string
	// Unseeded makes the first call without answers to the last reconcile's
	// queries, as Crossplane does before v2.4.
	Unseeded bool
}

// A Reconciliation is one pass of Crossplane over a claim.
type Reconciliation struct {
	// Request and Response are those of the last call.
	Request  composer.Request
	Response composer.Response
	// Complete says that everything was applied, and the status written.
	Complete bool
	// Wrote says that anything in the cluster changed.
	Wrote bool
}

// Reconcile does what Crossplane does for a claim: observe, call the composer,
// delete what it left out, apply the rest, write the status. An error is a
// response on which the real one would be stuck.
func (c *Cluster) Reconcile(name string, f Faults) (Reconciliation, error) {
	for _, namespace := range c.all() {
		namespace.sync(f.Stale)
	}
	cl, before := c.claims[name], c.serial+len(c.Log)
	r := Reconciliation{Request: composer.Request{
		Claim: withRefs(c.Get(claim.Kind, name), cl), Graph: cl.graph, Invalid: cl.invalid, Observed: map[string]resource.Object{}, Now: c.Now,
	}}
	for key, ref := range cl.refs {
		o := c.cache[idOf(ref)]
		if o == nil {
			o = c.objects[idOf(ref)]
		}
		if owner := o.Controller(); o != nil && (owner == nil || owner.Text("uid") == r.Request.Claim.UID()) {
			r.Request.Observed[key] = o
		}
	}
	if f.Unseeded {
		cl.queries = nil
	}
	err := c.call(cl, &r)
	if err == nil {
		err = c.enact(cl, &r, f)
	}
	r.Wrote = c.serial+len(c.Log) != before
	return r, err
}

// withRefs returns a claim with Crossplane's list of its objects, and the note of who wrote that.
func withRefs(o resource.Object, cl *composite) resource.Object {
	refs := make([]any, 0, len(cl.refs))
	for _, key := range slices.Sorted(maps.Keys(cl.refs)) {
		r := cl.refs[key]
		refs = append(refs, map[string]any{"apiVersion": r.APIVersion, "kind": r.Kind, "name": r.Name})
	}
	if o = With(o, refs, "spec", "crossplane", "resourceRefs"); cl.restored {
		return o
	}
	entry := map[string]any{"manager": "apiextensions.crossplane.io/composite", "time": o.Get("metadata", "creationTimestamp")}
	return With(o, []any{entry}, "metadata", "managedFields")
}

func (c *Cluster) sync(stale func(resource.Object) bool) {
	if c.focus != nil {
		c.cache = c.objects // Nothing lags in a band, and the next sync makes a copy again.
		return
	}
	if stale == nil {
		c.cache = maps.Clone(c.objects)
		return
	}
	for _, key := range sorted(c.cache) {
		if !stale(c.cache[key]) {
			delete(c.cache, key)
		}
	}
	for key, o := range c.objects {
		if c.cache[key] == nil {
			c.cache[key] = o
		}
	}
}

// call repeats the composer until its queries are those that it was given answers to.
func (c *Cluster) call(cl *composite, r *Reconciliation) error {
	var added [][]string
	for range maxCalls {
		r.Request.Answers = resource.Answers{}
		for key, q := range cl.queries {
			if !q.Schema && slices.Contains(c.Uninstalled, q.Kind) {
				return fmt.Errorf("the composer asked for the kind %s, which is not installed", q.Kind)
			}
			r.Request.Answers[key] = c.answerAnywhere(q)
		}
		c.calls++
		r.Request.Entropy = sha256.Sum256(fmt.Append(nil, c.calls))
		if r.Response = c.Advance(r.Request); cl.graph != nil {
			c.nodesRead += len(cl.graph.Nodes)
		}
		same := maps.EqualFunc(cl.queries, r.Response.Queries, func(_, _ resource.Query) bool { return true })
		added = append(added, slices.DeleteFunc(slices.Collect(maps.Keys(r.Response.Queries)), func(key string) bool { return cl.queries[key].Kind != "" }))
		if cl.queries = r.Response.Queries; same {
			return nil
		}
	}
	return fmt.Errorf("the composer's queries did not settle; each call added these: %q", added)
}

func (c *Cluster) answer(q resource.Query) []resource.Object {
	if q.Schema {
		if slices.Contains(c.Uninstalled, q.Kind) {
			return nil
		}
		if control, ok := c.Controllers[q.Kind]; ok && control == nil {
			return []resource.Object{{}}
		}
		return []resource.Object{{"properties": map[string]any{"status": map[string]any{}}}}
	}
	from := c.cache
	if q.Kind == "Secret" {
		from = c.objects // Crossplane does not cache Secrets.
	}
	if q.Name != "" {
		if o := from[id{q.Kind, q.Name}]; o != nil {
			return []resource.Object{o}
		}
		if o := c.namespaceSource(q); o != nil {
			return []resource.Object{o}
		}
		return nil
	}
	var found []resource.Object
	for key, o := range from {
		if key.kind == q.Kind && hasLabels(o, q.Labels) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b resource.Object) int { return strings.Compare(a.Ref().Name, b.Ref().Name) })
	return found
}

func hasLabels(o resource.Object, labels map[string]string) bool {
	for k, v := range labels {
		if o.Label(k) != v {
			return false
		}
	}
	return true
}

func (c *Cluster) enact(cl *composite, r *Reconciliation, f Faults) error {
	desired, owner := r.Response.Desired, c.Get(claim.Kind, r.Request.Claim.Ref().Name)
	for _, key := range slices.Sorted(maps.Keys(r.Request.Observed)) {
		o := r.Request.Observed[key]
		if desired[key] == nil && o.Controller() != nil && !c.Delete(o.Ref().Kind, o.Ref().Name) {
			return fmt.Errorf("the composer dropped %s, which is in use", o.Ref())
		}
	}
	refs := map[string]claim.ObjectRef{}
	for key, o := range desired {
		refs[key] = o.Ref()
	}
	if cl.restored = false; !maps.Equal(refs, cl.refs) {
		cl.refs, owner = refs, c.Put(nextGeneration(owner))
	}

	keys := slices.Sorted(maps.Keys(desired))
	if f.Cut != nil {
		keys = f.Cut(keys)
	}
	var unsynced []string
	for _, key := range keys {
		o := desired[key]
		live := c.objects[idOf(o.Ref())]
		if o.UID() != "" {
			return fmt.Errorf("the composer sent %s with a uid, which Crossplane cannot store", o.Ref())
		}
		if version := o.Text("metadata", "resourceVersion"); version != "" && version != live.Text("metadata", "resourceVersion") {
			return nil // A conflict, or a refusal by the policy purlin-stale-read: Crossplane tries again.
		}
		if f.Refuses != nil && f.Refuses(o) {
			unsynced = append(unsynced, key)
		} else if err := c.apply(owner, o, live); err != nil {
			return err
		}
	}
	if r.Complete = f.Cut == nil; !r.Complete {
		return nil
	}
	status := r.Response.Status.Object()
	if len(unsynced) > 0 {
		status["conditions"] = []any{map[string]any{"type": "Synced", "status": "False", "message": "Unsynced resources: " + strings.Join(unsynced, ", ")}}
	}
	if !plain.Equal(owner.Get("status"), any(status)) {
		c.Put(With(owner, status, "status"))
	}
	return nil
}
