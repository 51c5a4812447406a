package screen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/internal/cluster"
)

// Orphans lists what claims left behind, and what can be done with it.
func (s Screen) Orphans(orphans []cluster.Orphan, withNamespace bool) string {
	skip := 1
	if withNamespace {
		skip = 0
	}
	var rows [][]string
	for _, o := range orphans {
		rows = append(rows, []string{o.Namespace, strings.ToLower(o.Kind) + "/" + o.Name, o.Created.UTC().Format(time.DateOnly), holds(o)}[skip:])
	}
	var b strings.Builder
	s.table(&b, []string{"NAMESPACE", "OBJECT", "CREATED", "HOLDS"}[skip:], rows)
	for _, o := range orphans {
		if len(o.Error) > 0 {
			b.WriteString("\n" + s.Text("%s of the claim %s cannot be removed:", o.Node, o.Claim))
			s.advice(&b, "  ", cluster.Advice{Cause: o.Error})
		}
	}
	if i := slices.IndexFunc(orphans, func(o cluster.Orphan) bool { return o.StateKey != "" && !o.Empty }); i >= 0 {
		b.WriteString("\n" + s.Text("Deleting a state leaves its resources running, and untracked. To use or destroy them, put the entry back under the same claim name and key. "+
			"Another entry can adopt the state, but read its plan: a new name may replace what exists."))
		b.WriteString("  " + s.paint(cyan, "state: {key: "+orphans[i].StateKey+"}") + "\n")
	}
	return b.String()
}

func holds(o cluster.Orphan) string {
	switch whose := o.Node + " of the claim " + o.Claim; {
	case o.Deleting && o.Destroys:
		return whose + ", which is still to be destroyed"
	case o.Destroys:
		return whose + ", which is destroyed if this object is deleted"
	case o.Deleting:
		return whose + ", which is still being deleted"
	case o.StateKey == "":
		return whose + ", retained"
	case o.Empty:
		return "nothing; it can be deleted"
	}
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(o.Resources)) {
		counts = append(counts, fmt.Sprintf("%d %s", o.Resources[name], name))
	}
	return cmp.Or(strings.Join(counts, ", "), "a state that cannot be read")
}
