package driver

import (
	"slices"
	"strconv"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
)

// DigestDigits is the length of a revision, and of the digests like it.
const DigestDigits = 10

// A Node is a graph's node, with what the cluster has of it.
type Node struct {
	*graph.Node
	// Existing holds its objects as they are, by key.
	Existing []*Object
	// Lost says that it had a Main object which the claim never dropped, and has none: as after a restore of only the claim.
	Lost bool
	// Prior is its last status.
	Prior claim.NodeStatus
	// Current holds its outputs, as its driver has read them.
	Current Outputs
	// Standing is set if it shares its release.
	Standing Standing
	// Settled says that it has passed, and that no pod of an earlier release is
	// at work. It is false until the engine has come to the node.
	Settled bool
}

// Head returns the record of the furthest release that any object has got,
// since Crossplane may have applied only some of them.
func (n *Node) Head() Record {
	head := &Record{}
	for _, o := range n.Existing {
		if c := o.Record.Compare(head); c > 0 || c == 0 && o.Record.Anchors() {
			head = &o.Record
		}
	}
	return *head
}

// SerialFor returns the serial of the release of a revision: the one under way, or the next.
func (n *Node) SerialFor(revision string) int {
	head := n.Head()
	if head.Revision == revision && head.Failure == nil {
		return head.Serial
	}
	return head.Serial + 1
}

// StagesDone returns how many stages the release of a revision has left behind.
func (n *Node) StagesDone(revision string) int {
	switch head := n.Head(); {
	case head.Serial != n.SerialFor(revision):
		return 0
	case head.Stage == 0:
		return len(n.Stages)
	default:
		return max(head.Stage-1, 0)
	}
}

// Newest returns the existing object of the latest release that has a key in the node, or nil.
func (n *Node) Newest(key string) *Object {
	var newest *Object
	for _, o := range n.Existing {
		if o.Record.Key == key && (newest == nil || o.Record.Compare(&newest.Record) > 0) {
			newest = o
		}
	}
	return newest
}

// ReleasedEdition returns the oldest edition of the defaults that the node's pods were released with.
func (n *Node) ReleasedEdition() int {
	oldest := n.Edition
	for _, o := range n.Existing {
		if o.Record.Anchors() {
			oldest = min(oldest, o.Record.Edition)
		}
	}
	return oldest
}

// MainOf returns the first Main object of the latest release, or nil.
func MainOf(objects []*Object) *Object {
	var main *Object
	for _, o := range objects {
		if o.Record.Role == graph.Main && (main == nil || o.Record.Serial > main.Record.Serial) {
			main = o
		}
	}
	return main
}

// ReleaseOf identifies one release of particular objects. It leaves out their
// generations, which an autoscaler, an approval or a retention change raises.
func ReleaseOf(revision string, serial int, objects []*Object) string {
	var uids []string
	for _, o := range objects {
		if o.Record.Anchors() {
			uids = append(uids, o.Live.UID())
		}
	}
	slices.Sort(uids)
	return digest.Of(DigestDigits, append(uids, revision, strconv.Itoa(serial))...)
}
