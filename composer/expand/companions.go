package expand

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A type's companions are a node of their own, which needs the module's. So each has
// its usual driver, and the gate and the order of teardown need no case for them.

// expandCompanions adds that node for an entry, if its type has any.
func (x *expansion) expandCompanions(of *entry) {
	in := of.infra
	if in.instance.Companions == nil || of.broken {
		return
	}
	p := *of.node.Protection
	// The entry's node shares the outputs of both.
	if p.ShareWith = nil; !in.instance.CompanionsHoldData {
		p.Delete, p.Delegated = false, true
	}
	p.Type += graph.CompanionsSuffix
	e := &entry{
		node: &graph.Node{
			ID: of.node.ID + graph.CompanionsSuffix, StableID: of.node.StableID + graph.CompanionsSuffix, Kind: graph.Objects,
			Outputs: maps.Clone(in.companionOutputs), Protection: &p, Timeout: of.node.Timeout,
		},
		section: of.section, key: of.key, path: of.path, infra: in, causes: map[string]claim.Path{of.node.ID: of.path},
	}
	x.companions = append(x.companions, e)
	out := *in.instance.Companions
	out.Objects = slices.Clone(out.Objects)
	for i, o := range out.Objects {
		out.Objects[i].Manifest, out.Objects[i].Data = x.onModule(of, o.Manifest), maps.Clone(o.Data)
		for key, text := range o.Data {
			out.Objects[i].Data[key] = x.onModule(of, text)
		}
	}
	if !of.broken {
		x.adoptObjects(e, &out)
		listSecrets(e.node)
	}
}

// onModule returns a companion's text, in which $(self.<output>) is an output of the entry's module.
func (x *expansion) onModule(of *entry, text string) string {
	parsed := ref.Parse(text)
	for i, part := range parsed {
		if part.Ref == nil || part.Ref.Root() != selfRoot {
			continue
		}
		r := *part.Ref
		whole := i > 0 && i < len(parsed)-1 && strings.HasSuffix(parsed[i-1].Literal, `"`) && !strings.HasSuffix(parsed[i-1].Literal, `\"`) && strings.HasPrefix(parsed[i+1].Literal, `"`)
		switch _, name := r.Output(); {
		case len(r.Path) != 2 || !of.moduleGives(name):
			x.blameCatalog(of, fmt.Errorf("a companion quotes %s, which is not an output of its module, nor made of those alone", r))
		case slices.Contains(r.Filters, ref.Typed) && !whole:
			x.blameCatalog(of, fmt.Errorf("a companion has %s inside text; it can only be the whole value of a field", r))
		}
		parsed[i].Ref = &ref.Ref{Path: slices.Concat(strings.Split(of.node.ID, "."), r.Path[1:]), Filters: r.Filters}
	}
	return parsed.String()
}

// moduleGives reports whether an output is known before the companions exist.
func (e *entry) moduleGives(name string) bool {
	d, derived := e.node.Derived[name]
	if !derived {
		_, ok := e.node.Outputs[name]
		return ok
	}
	return !slices.ContainsFunc(ref.Parse(d.Template).Refs(), func(r ref.Ref) bool {
		_, quoted := r.Output()
		_, ok := e.node.Outputs[quoted]
		return !ok
	})
}

// joinCompanions adds their nodes to the entries, and has all that needs an entry need its companions too.
func (x *expansion) joinCompanions() {
	for _, c := range x.companions {
		x.entries, x.byID[c.node.ID] = append(x.entries, c), c
	}
	for _, c := range x.companions {
		for _, e := range x.entries {
			if cause, needs := e.causes[graph.EntryOf(c.node.ID)]; needs && e != c {
				e.need(c.node.ID, cause)
			}
		}
	}
}
