package expand

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// isEmpty reports whether the entry's type has no module and no objects here.
func (e *entry) isEmpty() bool {
	return e.infra != nil && e.infra.instance != nil && e.infra.instance.Empty()
}

// expandEmpty finishes an entry that makes nothing. It has no change to approve.
func (x *expansion) expandEmpty(e *entry) {
	x.refuseModuleFields(e)
	x.checkOutputs(e, &catalog.Result{})
	e.node.Kind, e.node.Protection.Manual = graph.Empty, false
	e.node.Fixed = map[string]graph.Fixed{graph.FixedType: {Value: quote(e.infra.typ.Name + graph.EmptySuffix), Why: "it would destroy what exists"}}
}

// lacks reports whether a reference is to an output that a type declares, and has no value for where it is empty.
func (x *expansion) lacks(r ref.Ref) bool {
	id, name := r.Output()
	from := x.byID[id]
	if from == nil || !from.isEmpty() {
		return false
	}
	_, given := from.output(name)
	return !given && slices.ContainsFunc(from.infra.instance.Outputs, func(o catalog.Output) bool { return o.Name == name })
}

// checkLacking refuses the use of such an output. An entry with no module may be wired
// to one, since its inputs only order it, so that one claim serves every environment.
func (x *expansion) checkLacking(u use) {
	user := x.entryAt(u.at)
	if user != nil && user.infra != nil && u.at[3] == "inputs" && (user.infra.instance == nil || user.infra.instance.Module == nil) {
		return
	}
	id, name := u.ref.Output()
	x.problems.Add(u.at, "%s is empty in environment %s, and has no value for its output %q; remove the reference, or ask the platform team to give it one", id, x.env.Name, name)
}

// passOnNeeds has the dependants of an empty entry need what that does, since it has no object to order a teardown by.
func (x *expansion) passOnNeeds() {
	var inherit func(e, from *entry)
	inherit = func(e, from *entry) {
		for _, id := range sortedKeys(from.causes) {
			if _, has := e.causes[id]; !has && id != e.node.ID {
				if e.need(id, from.causes[id]); x.byID[id] != nil && x.byID[id].isEmpty() {
					inherit(e, x.byID[id])
				}
			}
		}
	}
	for _, e := range x.entries {
		for _, id := range sortedKeys(e.causes) {
			if from := x.byID[id]; from != nil && from.isEmpty() {
				inherit(e, from)
			}
		}
	}
}
