package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A claim's own text is bounded as it is expanded. Outputs, and the old
// content that a release keeps beside the new, can only be bounded here.
const (
	// maxDataBytes is the API server's limit for a Secret or a ConfigMap.
	maxDataBytes = 1 << 20
	// maxClaimBytes is etcd's limit for an object, less room for its metadata and conditions.
	maxClaimBytes = 1536<<10 - 128<<10
	// maxOutputsBytes is the most that the status shows, where the claim has room for that.
	maxOutputsBytes = 512 << 10

	reasonTooLarge = "TooLarge"
)

// sizeOf estimates an object in a response.
func sizeOf(o *driver.Object) int {
	size := claim.SentBytes(len(o.Manifest)) + len(o.Fallback)
	for key, value := range o.Data {
		text, _ := value.(string)
		size += len(key) + len(text)
	}
	return size
}

// growth returns by how much a step adds to the response.
func (r *reconciler) growth(s *driver.Step) (size int) {
	for _, o := range s.Objects {
		size += sizeOf(o)
		if sent := r.sent[o.Key]; sent != nil {
			size -= sizeOf(sent.Object)
			if s.LastHealthy != "" {
				size += len(sent.ManifestAt(s.LastHealthy))
			}
		}
	}
	return size
}

// newUsages estimates how many Usages a step adds. They are drawn once all nodes have been decided, and stand beside
// the old ones until the release has passed. A run passes its needs on, so the nodes that wait for it gain them too.
func (r *reconciler) newUsages(n *node, s *driver.Step) (count int) {
	for _, o := range s.Objects {
		was := r.existing[o.Key]
		if was == nil && o.Record.Role == graph.Input {
			count++
		}
		if !o.Record.Anchors() {
			continue
		}
		if was != nil {
			count += r.newNeeds(n, was)
			continue
		}
		count += len(n.Needs)
		if o.Record.Naming == graph.ByRun {
			count += r.newNeeds(n, n.Existing...) * len(r.Users(&n.Node))
		}
	}
	return count
}

// newNeeds counts the needs of a node that none of some objects has.
func (r *reconciler) newNeeds(n *node, objects ...*driver.Object) (count int) {
	for _, id := range n.Needs {
		if !slices.ContainsFunc(objects, func(o *driver.Object) bool { return o.Record.DependsOn(r.byID[id].StableID) }) {
			count++
		}
	}
	return count
}

// room returns by how much the response may still grow.
func (r *reconciler) room() int {
	room := claim.MaxResponseBytes - r.outputsBytes - claim.OverheadBytes*len(r.nodes) - claim.UsageBytes*(len(r.usages)+r.usagesToCome)
	for _, o := range r.sent {
		if !o.obsolete || !podContent(o.Object) || !r.composed(o.Object) {
			room -= sizeOf(o.Object)
		}
	}
	return room
}

// makeRoom stops a release that the response has no room for. The content of the node's
// unfinished releases gives way first, all but the oldest that was used, which may be all that still serves.
func (r *reconciler) makeRoom(n *node, c *candidate) *stop {
	s := &c.Step
	if !c.Writes() || s.Failure != nil {
		return nil
	}
	usages := r.newUsages(n, s)
	growth := r.growth(s) + usages*claim.UsageBytes
	if growth <= 0 {
		return nil
	}
	short, kept := growth-r.room(), map[string]bool{}
	var dropped []*driver.Object
	for _, o := range r.superseded(n, s, func(o *driver.Object) bool { return !sends(s, o) && !slices.Contains(s.Displaces, o) }) {
		switch {
		case short <= 0 || r.sent[o.Key].obsolete || !r.composed(o):
		case !o.Record.Unused && !kept[o.Record.Key]:
			kept[o.Record.Key] = true
		default:
			dropped, short = append(dropped, o), short-sizeOf(o)
		}
	}
	if short > 0 {
		return &stop{Finding: driver.Waiting(reasonTooLarge,
			"has no room beside the claim's other objects, which may be 4 MiB in all; it goes on once other nodes have dropped their old files, or else make its files smaller, or split the claim")}
	}
	r.markObsolete(dropped)
	r.usagesToCome += usages
	return nil
}

// checkFilled refuses an object that outputs have made too large, and names the largest of them.
func (b *binder) checkFilled(from *graph.Object, o *driver.Object) {
	if b.stop != nil || b.largest.size == 0 {
		return
	}
	refuse := func(limit int, remedy string) {
		b.stop = new(driver.Refusal(reasonTooLarge, fmt.Sprintf("cannot fit the output %q of %s (%d KiB) into its %s, whose limit is %d KiB; %s",
			b.largest.name, b.largest.node, b.largest.size>>10, from.Ref.Kind, limit>>10, remedy)))
	}
	switch was := b.view.existing[o.Key]; {
	case b.dataBytes > maxDataBytes:
		refuse(maxDataBytes, "have the module store it, and output where it is")
	case len(o.Manifest) > graph.MaxManifestBytes && (was == nil || was.Manifest != o.Manifest):
		refuse(graph.MaxManifestBytes, "use it in files, or have the module store it")
	}
}

// An outputSize is the size of one output of a node.
type outputSize struct {
	node, name string
	size       int
}

// boundOutputs masks the largest plain outputs, until the status has room for the rest.
func (v *view) boundOutputs() {
	var all []outputSize
	for _, n := range v.nodes {
		for name, value := range n.Current.Values {
			if !value.Sensitive {
				v.outputsBytes += len(value.JSON)
			}
			if !value.Sensitive && len(value.JSON) > claim.OverheadBytes {
				all = append(all, outputSize{n.ID, name, len(value.JSON)})
			}
		}
	}
	if len(all) == 0 {
		return
	}
	// The spec has Crossplane's list of the claim's objects. It counts twice, since managedFields repeats its keys.
	room := min(maxOutputsBytes, maxClaimBytes-2*len(ref.Marshal(v.req.Claim.Map("spec")))-claim.OverheadBytes*len(v.nodes))
	slices.SortFunc(all, func(a, b outputSize) int {
		return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.node, b.node), cmp.Compare(a.name, b.name))
	})
	for _, o := range all {
		if v.outputsBytes <= room {
			return
		}
		n := v.byID[o.node]
		if v.outputsBytes -= o.size; n.masked == nil {
			n.masked = map[string]json.RawMessage{}
		}
		n.masked[o.name] = ref.String(fmt.Sprintf("(%d KiB, too large for the status)", o.size>>10))
	}
}
