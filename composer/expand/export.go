package expand

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/internal/shorthost"
)

// prepareExports says what crosses namespaces: what each entry gives, and what each ref needs.
// It must see the workloads' access before any is traded for credentials.
func (x *expansion) prepareExports() {
	for _, e := range x.entries {
		switch {
		case e.infra == nil:
		case e.node.Shared.Namespace != "":
			x.listNeeds(e)
		case e.infra.instance != nil && (len(e.infra.ShareWith) > 0 || e.data["export"] != nil):
			x.prepareExport(e)
		}
	}
}

// listNeeds records what the claim uses of an entry in another namespace. Only its owner can say whether that is exported.
func (x *expansion) listNeeds(e *entry) {
	if e.isVolume() {
		x.problems.Add(e.path.Field("ref", "namespace"), "a volume cannot leave its namespace; share a bucket or a database instead")
	}
	needs := &e.node.Shared.Needs
	for _, u := range x.uses {
		if id, name := u.ref.Output(); id == e.node.ID {
			needs.Outputs = append(needs.Outputs, name)
		}
	}
	needs.Outputs = sortedSet(needs.Outputs)

	var levels []string
	for _, user := range x.entries {
		if user.pods != nil && user.pods.Access[e.key] != "" {
			levels = append(levels, user.pods.Access[e.key])
		}
	}
	if len(levels) > 0 && e.infra.typ != nil {
		access, _ := x.accessOf(e) // What is wrong with it is reported with the identity node.
		needs.Access = quotedBy(access, levels)
	}
}

// prepareExport checks and records what an entry gives to other namespaces.
func (x *expansion) prepareExport(e *entry) {
	var stated struct{ Outputs, Access []string }
	convert(e.data["export"], &stated)
	p, at := e.node.Protection, e.path.Field("export")
	p.ShareWith = slices.Clone(p.ShareWith)
	for i, item := range p.ShareWith {
		// The namespace is the boundary, however a claim in it is named.
		if p.ShareWith[i] = strings.TrimPrefix(item, x.claim.Namespace+"/"); graph.IsQualified(p.ShareWith[i]) && e.isVolume() {
			x.problems.Add(e.path.Field("shareWith").Index(i), "a volume cannot leave its namespace; share a bucket or a database instead")
		}
	}
	for i, level := range stated.Access {
		x.level(e, level, at.Field("access").Index(i))
	}
	for i, name := range stated.Outputs {
		if _, ok := e.output(name); !ok {
			x.problems.Add(at.Field("outputs").Index(i), "%s has no output %q%s", e.node.ID, name, hint(name, e.outputNames()))
		}
	}
	p.Export = graph.Export{Outputs: sortedSet(stated.Outputs), Access: quotedBy(e.infra.instance.Access, stated.Access)}
	for _, name := range p.Export.All() {
		if host := shortHostOf(e, name); host != "" {
			x.problems.AddKey(at, "the output %q has the host %s, which in another namespace is another Service; leave it out, or have the type give %[2]s.%s.svc",
				name, host, x.claim.Namespace)
		}
	}
}

func (e *entry) isVolume() bool {
	_, named := e.source(claimNameOutput)
	_, mounted := e.source(accessModeOutput)
	return named && mounted
}

// shortHostOf returns a short host name that an output is already known to hold, and that is named after its entry.
// The composer finds the others, once it has the value and can see the namespace's Services.
func shortHostOf(e *entry, output string) string {
	template := e.node.Derived[output].Template
	hosts := shorthost.In(output, template)
	for _, name := range append(quotedIn(template), output) {
		o, _ := e.source(name)
		hosts = append(hosts, shorthost.In(name, ref.AsText(o.Value))...)
	}
	if i := slices.IndexFunc(hosts, func(host string) bool { return strings.HasPrefix(host, e.infra.name) }); i >= 0 {
		return hosts[i]
	}
	return ""
}

// quotedBy returns the outputs that each of some levels is made of, or nil if there is no level.
func quotedBy(access catalog.Access, levels []string) map[string][]string {
	if len(levels) == 0 {
		return nil
	}
	quoted := map[string][]string{}
	for _, level := range levels {
		quoted[level] = quotedIn(string(ref.Marshal(access[level])))
	}
	return quoted
}

// quotedIn returns the outputs that a type's text refers to as $(self.<output>). It is never nil.
func quotedIn(text string) []string {
	names := []string{}
	for _, r := range ref.Parse(text).Refs() {
		if root, name := r.Output(); root == selfRoot {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sortedSet returns nil for no items.
func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
