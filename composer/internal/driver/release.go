package driver

import (
	"strconv"

	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// A Participant is a driver whose nodes can share a release: they verify each other,
// or roll back together. No edge can say that, since each side waits for the other.
type Participant interface {
	// Standing is called for each such node before any is advanced, and behind a closed gate too.
	Standing(View, *Node) Standing
}

// A Standing is what the other nodes of a shared release know of one.
type Standing struct {
	// Attempt identifies what the node is asked for, and its last retry.
	Attempt string
	// Passed says that it has been healthy at that. Failure says why it has failed instead.
	Passed  bool
	Failure string

	// Release identifies its release of the wanted revision.
	Release string
	// Canary is the canary step that it has reached, if the pods of that are healthy.
	Canary *Step
	// Propagating reports whether its pods have changed so lately that its Service may not lead to them yet. It may be nil.
	Propagating func() bool

	// Verdict is set on a node that verifies others. It says what came of its run for a subject.
	Verdict func(subject string) health.Verdict
}

// SubjectOf identifies one step of a node's release, as something to verify.
func SubjectOf(n *Node, s Step) string {
	return digest.Of(DigestDigits, n.StableID, s.Revision, strconv.Itoa(s.Serial), strconv.Itoa(s.Stage))
}

// FinalSubject identifies the finished release of all that a node verifies.
func FinalSubject(v View, verifier *Node) string {
	releases := make([]string, len(verifier.Verifies))
	for i, id := range verifier.Verifies {
		releases[i] = v.Node(id).Standing.Release
	}
	return digest.Of(DigestDigits, releases...)
}
