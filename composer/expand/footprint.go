package expand

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// Crossplane gets all of a claim's objects in each response, and applies each in each reconcile. The composer adds to
// those that the templates make, so the counts here follow what it adds, and TestTheCountOfObjectsIsWhatIsSent compares the two.

// addedManifestBytes is about the size of the manifest of an object that the composer adds, such as a module's source.
const addedManifestBytes = 320

// A footprint is what Crossplane has to carry for some nodes.
type footprint struct {
	objects, usages int
	// bytes is their part of a response at rest, and growth what their next release adds to that.
	bytes, growth int
}

// Objects returns the count that [claim.MaxObjects] limits: the objects that a claim has while it is
// released, with its Usages. One that is being replaced by another is not counted twice.
func Objects(g *graph.Graph) int {
	all, _, _ := footprintOf(g.Nodes)
	return all.total()
}

func (f footprint) total() int { return f.objects + f.usages }

// footprintOf also returns the node with the most objects, and their number. Nodes can take turns, so the growth is the largest of one.
func footprintOf(nodes []*graph.Node) (all footprint, largest string, most int) {
	c := counter{byID: make(map[string]*graph.Node, len(nodes)), seen: map[string]*graph.Node{}, exports: slices.ContainsFunc(nodes, exports)}
	for _, n := range nodes {
		c.byID[n.ID] = n
	}
	for _, n := range nodes {
		f := c.count(n)
		all = footprint{all.objects + f.objects, all.usages + f.usages, all.bytes + f.bytes, max(all.growth, f.growth)}
		if f.total() > most {
			largest, most = n.ID, f.total()
		}
	}
	return all, largest, most
}

// checkFootprint refuses a claim that Crossplane could not roll out, or could not change once it had.
func (x *expansion) checkFootprint() {
	nodes := make([]*graph.Node, len(x.entries))
	for i, e := range x.entries {
		nodes[i] = e.node
	}
	all, largest, most := footprintOf(nodes)
	switch {
	case all.total() > claim.MaxObjects:
		x.problems.AddKey(specPath, "makes %d objects, and the limit is %d; %d of them are Usages, one for each thing that a node needs, and %s makes the most (%d); "+
			"remove entries or dependencies, or split the claim", all.total(), claim.MaxObjects, all.usages, largest, most)
	case all.bytes+all.growth > claim.MaxResponseBytes:
		x.problems.AddKey(specPath, "makes objects that take %d KiB to send to Crossplane during a release, and the limit is %d KiB; "+
			"use inherit: false, make env and files smaller, or split the claim", (all.bytes+all.growth+1023)>>10, claim.MaxResponseBytes>>10)
	}
}

type counter struct {
	byID map[string]*graph.Node
	// seen holds, for each node, the last one that was found to need it.
	seen    map[string]*graph.Node
	exports bool
}

func (c *counter) count(n *graph.Node) footprint {
	added, inputs := addedTo(n)
	f := footprint{objects: added, bytes: claim.OverheadBytes + added*claim.SentBytes(addedManifestBytes)}
	for _, o := range n.Objects {
		size := claim.SentBytes(len(o.Manifest))
		for key, text := range o.Data {
			size += len(key) + len(text)*4/3 // A Secret's is in base64.
		}
		// Until a release has passed, an object carries its old manifest, or stands beside the one that it replaces.
		if f.bytes += size; o.Naming == "" {
			size = len(o.Manifest)
		}
		f.growth += size
	}
	passing := canaryOf(n)
	f.objects += len(n.Objects) + len(passing)

	anchors := countRoles(n.Objects, graph.Main, graph.Transient) + countRoles(passing, graph.Main, graph.Transient)
	if anchors > 0 {
		f.usages = anchors * c.used(n, n)
	}
	if !outlivesClaim(n) {
		f.usages += countRoles(n.Objects, graph.Main) * (inputs + countRoles(n.Objects, graph.Input) + c.lingering(n))
	}
	f.bytes += f.usages * claim.UsageBytes
	return f
}

// addedTo returns how many objects the composer adds to a node, and how many of those are inputs.
func addedTo(n *graph.Node) (objects, inputs int) {
	p := n.Protection
	pin, fuse := n.Source.Ref.Name != "", n.Kind == graph.Terraform && p != nil && p.Delete
	receipt := n.Kind == graph.Job
	copied := p != nil && n.Kind != graph.Terraform && slices.ContainsFunc(p.ShareWith, func(item string) bool { return !graph.IsQualified(item) })
	inputs = countTrue(pin, fuse, exports(n))
	return inputs + countTrue(receipt, copied), inputs
}

// canaryOf returns the objects that a node has only on the way to its own, at the stage that has the most.
func canaryOf(n *graph.Node) (most []graph.Object) {
	for _, stage := range n.Stages {
		passing := slices.DeleteFunc(slices.Clone(stage.Objects), func(o graph.Object) bool {
			return slices.ContainsFunc(n.Objects, func(own graph.Object) bool { return own.Ref == o.Ref })
		})
		if len(passing) > len(most) {
			most = passing
		}
	}
	return most
}

// used returns how many objects must outlive those of user, among what a node needs. A need that has none
// that goes with the claim, such as a job, passes its own needs on. So there may be far more than there are edges.
func (c *counter) used(user, n *graph.Node) (count int) {
	for _, id := range n.Needs {
		need := c.byID[id]
		if need == nil || c.seen[id] == user {
			continue
		}
		c.seen[id] = user
		switch mains := countRoles(need.Objects, graph.Main); {
		case need.Kind.IsShared():
			count++
		case outlivesClaim(user):
		case mains == 0 || outlivesClaim(need):
			count += mains + c.used(user, need)
		default:
			count += mains
		}
	}
	return count
}

// lingering returns how many more objects an entry keeps in a claim that exports: its content, and the policies that isolate it.
func (c *counter) lingering(n *graph.Node) (count int) {
	if !c.exports || n.Protection == nil {
		return 0
	}
	for _, o := range n.Objects {
		count += countTrue(o.Naming == graph.ByContent && o.Role == "" || o.Role == graph.Isolating)
	}
	for _, id := range n.Needs {
		if need := c.byID[id]; need != nil {
			count += countRoles(need.Objects, graph.Isolating)
		}
	}
	return count
}

func exports(n *graph.Node) bool {
	return n.Protection != nil && slices.ContainsFunc(n.Protection.ShareWith, graph.IsQualified)
}

// outlivesClaim reports whether a node's objects are retained. A Terraform object goes, and leaves its state.
func outlivesClaim(n *graph.Node) bool {
	return n.OwnsData() && !n.Protection.Delete && n.Kind != graph.Terraform
}

func countRoles(objects []graph.Object, roles ...graph.Role) (count int) {
	for i := range objects {
		count += countTrue(slices.Contains(roles, objects[i].Role))
	}
	return count
}

func countTrue(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}
