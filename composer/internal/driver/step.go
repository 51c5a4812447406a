package driver

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A Binding says how to bind a node. The zero value binds it as it is.
type Binding struct {
	// As is the node in an earlier edition, to bind in its place.
	As *graph.Node
	// Revision is the id to use in place of the manifests' digest. An object
	// that is named by its run needs one, since it has that in its name.
	Revision string
	// Amend may change each object before the digest is taken.
	Amend func(*Object)
}

// A Revision is a node with its references filled in.
type Revision struct {
	ID      string
	Edition int
	Objects []*Object
	Stages  []Stage
	// Fixed holds the values of the node's fixed settings, as JSON.
	Fixed map[string]string
}

// A Stage is a graph's stage with its objects, those of the node that it uses among them.
type Stage struct {
	*graph.Stage
	Bound []*Object
}

// A Step is what a node sends if it is released: a stage, a rollback, a run
// that is kept, or the wanted revision itself. Its objects are the driver's to
// make and to edit until it returns them, and the engine's from then on.
type Step struct {
	Objects []*Object
	// Wanted is the revision that the step leads to. It is nil if the step sends only what was sent before.
	Wanted *Revision

	// These go into each object's record, where they are described.
	Revision      string
	Serial, Stage int
	Run           string
	Edition       int
	LastHealthy   string
	Failure       *Failure

	// StageName is shown in the status, and Pause is added to the node's timeout.
	StageName string
	Pause     time.Duration

	// Interim says that the step sends more than is wanted, for the sake of older
	// pods. Once it has settled, the engine asks for the target again after the last node.
	Interim bool
	// Revocable says that the step may be rolled back even after it has passed, so all that it replaces stays.
	Revocable bool
	// Displaces lists the node's other objects that must go at once, and not when the step has passed.
	Displaces []*Object
	// Keeps lists those that stay as they are even then.
	Keeps []*Object

	// Imports lists the objects that this step or a later one takes over, if they exist and are not the claim's.
	// ImportEffect is a clause for the approver about what else that does.
	Imports      []claim.ObjectRef
	ImportEffect string

	// Receipt notes that the step has passed, and outlasts its objects. It is sent with them, and not waited for.
	Receipt *Object

	// Provisional lists the fixed settings that an approval may still change, since nothing was made with them.
	Provisional []string
	// Replacement says how to get a node with other fixed settings, if not by adding one beside it.
	Replacement string

	// Release identifies what is assessed, for a step that has no objects.
	Release string
	// Passed says that this very release has been healthy before. The engine sets
	// it from the last status, and a driver that has another's word for it may too.
	Passed bool
}

// Final reports whether the step is the wanted revision, and so can pass.
func (s *Step) Final() bool { return s.Stage == 0 && s.Failure == nil }

// NextStep returns the first of a revision's stages that is not healthy yet,
// or else its own objects. It passes over the stages that are done.
func NextStep(v View, n *Node, rev *Revision, done int) Step {
	final := Step{Objects: rev.Objects, Wanted: rev, Revision: rev.ID, Serial: n.SerialFor(rev.ID), Edition: rev.Edition}
	for i := done; i < len(rev.Stages); i++ {
		stage, s := rev.Stages[i], final
		if stage.Canary && !replacesPods(v, rev) {
			continue
		}
		s.Objects, s.Stage, s.StageName, s.Pause = stage.Bound, i+1, stage.Name, stage.Pause
		if v.Assess(n, s).State != health.Healthy {
			return s
		}
	}
	return final
}

// RunOf returns a digest of a node with its references unfilled, so that a
// rotated password reruns no migration, and by their stable ids, so that a moved
// entry does not. It is empty unless one of the node's objects is named by its run.
func RunOf(g *graph.Graph, n *graph.Node) string {
	if !slices.ContainsFunc(n.Objects, func(o graph.Object) bool { return o.Naming == graph.ByRun }) {
		return ""
	}
	var parts []string
	for _, o := range n.Objects {
		parts = append(parts, o.Manifest)
		for _, k := range slices.Sorted(maps.Keys(o.Data)) {
			parts = append(parts, k, o.Data[k])
		}
	}
	var moves []string
	for _, id := range n.Needs {
		if stableID := g.Node(id).StableID; stableID != id {
			moves = append(moves, "$("+id+".", "$("+stableID+".")
		}
	}
	for i := 0; i < len(parts) && len(moves) > 0; i++ {
		parts[i] = strings.NewReplacer(moves...).Replace(parts[i])
	}
	return digest.Of(DigestDigits, parts...)
}
