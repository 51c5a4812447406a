package workload

import (
	"reflect"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/edition"
)

// bind binds a node in the edition that it runs in, unless its pods change anyway.
func bind(v driver.View, n *driver.Node) (rev *driver.Revision, stop *driver.Finding) {
	selected := edition.Select(n.Node, n.ReleasedEdition(), func(earlier *graph.Node) bool {
		rev, stop = v.Bind(n, driver.Binding{As: earlier, Amend: keepUnnamed(v, n)})
		return stop != nil || keepsPods(v, n, rev)
	})
	if selected == n.Node {
		return v.Bind(n, driver.Binding{Amend: keepUnnamed(v, n)})
	}
	return rev, stop
}

// keepsPods reports whether a revision is the one under way, the one that was
// rolled back, or one that leaves every running pod as it is.
func keepsPods(v driver.View, n *driver.Node, rev *driver.Revision) bool {
	if head := n.Head(); head.Revision == rev.ID || head.Failure != nil && head.Failure.Attempt == attemptAt(v, n, rev) {
		return true
	}
	running := false
	for _, o := range rev.Objects {
		if was := v.Existing(o.Ref); was != nil && o.Record.Anchors() {
			pods := edition.PodTemplate(o.Decode())
			if !reflect.DeepEqual(pods, edition.PodTemplate(was.Decode())) {
				return false
			}
			running = running || pods != nil
		}
	}
	return running
}
