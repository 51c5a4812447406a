package expand

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A podEdit gives one add-on to the pods of one entry, after the claim has had its say. It only
// adds. Where the claim has set the same thing otherwise, one of the two would be lost, so that is refused.
type podEdit struct {
	x     *expansion
	e     *entry
	addOn *catalog.AddOn
}

func (p podEdit) apply(out *catalog.Addition) {
	if !out.ChangesPods() {
		return
	}
	edition.EditPodTemplates(p.e.node, func(template resource.Object) {
		add, spec := out.Pod(), template.Map("spec")
		p.addMetadata(template, "labels", add.Labels)
		p.addMetadata(template, "annotations", add.Annotations)
		p.addVolumes(spec, add.Volumes)
		for _, c := range allContainers(spec) {
			if p.e.sidecarsFrom[c.Text("name")] == "" {
				p.addEnv(c, add.Env)
				p.addMounts(c, add.Mounts)
			}
		}
		p.addSidecars(spec, add)
		p.checkPatchBesideSidecars(add)
		p.merge(spec, add.PodSpec, nil)
	})
	for name := range out.Pod().Sidecars {
		p.e.sidecarsFrom[name] = p.addOn.Name
	}
}

func allContainers(spec resource.Object) []resource.Object {
	return slices.Concat(spec.List("containers"), spec.List("initContainers"))
}

// refuse blames the first of some fields of the entry that the claim has written. If there is none, the catalog is at odds with itself.
func (p podEdit) refuse(what, remedy string, fields ...claim.Path) {
	authors := []*entry{p.e}
	if app := p.x.byID[graph.App]; app != nil && p.e.pods != nil && p.e.pods.Inherit {
		authors = append(authors, app)
	}
	for _, e := range authors {
		for _, field := range fields {
			if resource.Object(p.x.written(e)).Get(field...) != nil && (e == p.e || slices.Contains(inherited, field[0])) {
				p.x.problems.AddKey(e.path.Field(field...), "the add-on %s of environment %s %s; %s", p.addOn.Name, p.x.env.Name, what, remedy)
				return
			}
		}
	}
	p.x.blameCatalog(p.e, p.addOn.Faultf("%s, at odds with another add-on, a default or a template; change one of the two", what))
}

func (p podEdit) addMetadata(template resource.Object, field string, values map[string]string) {
	for key, value := range values {
		if own := template.Get("metadata", field, key); own != nil && own != value {
			p.refuse(fmt.Sprintf("sets %s to %q", key, value), "remove it here", claim.Path{field, key})
		}
		template.Set(value, "metadata", field, key)
	}
}

func (p podEdit) addVolumes(spec resource.Object, volumes map[string]map[string]any) {
	// A StatefulSet's own volumes show only as mounts, and so does a patch that would write to the add-on's.
	taken := spec.List("volumes")
	for _, c := range allContainers(spec) {
		taken = append(taken, c.List("volumeMounts")...)
	}
	for _, name := range sortedKeys(volumes) {
		if named(taken, name) {
			p.refuse("has a volume named "+name, "use another name", claim.Path{"volumes", name}, claim.Path{patchField})
		}
		volumes[name]["name"] = name
		spec["volumes"] = append(items(spec["volumes"]), volumes[name])
	}
}

// addEnv puts the variables first, so that the container's own may mention them.
func (p podEdit) addEnv(c resource.Object, env map[string]string) {
	for _, name := range slices.Backward(sortedKeys(env)) {
		variable := map[string]any{"name": name, "value": env[name]}
		switch {
		case holds(items(c["env"]), variable):
		case named(c.List("env"), name):
			p.refuse("sets the variable "+name, "remove it here", append(ofContainer(c, "env", name), claim.Path{"env", name}, claim.Path{patchField})...)
		default:
			c["env"] = append([]any{variable}, items(c["env"])...)
		}
	}
}

func (p podEdit) addMounts(c resource.Object, mounts map[string]string) {
	own := c.List("volumeMounts")
	for _, name := range sortedKeys(mounts) {
		at := path.Clean(mounts[name])
		for _, m := range own {
			if strings.HasPrefix(path.Clean(m.Text("mountPath"))+"/", at+"/") {
				p.refuse("mounts a volume at "+at, "use a path outside it", append(ofContainer(c, "mounts", m.Text("name")),
					claim.Path{"volumes", m.Text("name"), "mountPath"}, claim.Path{"files", m.Text("mountPath")}, claim.Path{patchField})...)
			}
		}
		c["volumeMounts"] = append(items(c["volumeMounts"]), map[string]any{"name": name, "mountPath": at})
	}
}

// ofContainer returns where a claim would write a field of one of its other containers.
func ofContainer(c resource.Object, field ...string) []claim.Path {
	return []claim.Path{claim.Path{"sidecars", c.Text("name")}.Field(field...), claim.Path{"initContainers", c.Text("name")}.Field(field...)}
}

// addSidecars adds restartable init containers, which do not keep a Job from ending.
func (p podEdit) addSidecars(spec resource.Object, add catalog.PodAddition) {
	own := allContainers(spec)
	for _, name := range slices.Backward(sortedKeys(add.Sidecars)) {
		c := resource.Object(add.Sidecars[name])
		c["name"], c["restartPolicy"] = name, "Always"
		if c.Get("securityContext", "allowPrivilegeEscalation") == nil && c.Get("securityContext", "privileged") != true {
			c.Set(false, "securityContext", "allowPrivilegeEscalation")
		}
		if c.Get("securityContext", "capabilities", "drop") == nil {
			c.Set([]any{"ALL"}, "securityContext", "capabilities", "drop")
		}
		switch {
		case !named(own, name):
		case name == p.e.key && p.e.section != appField:
			p.x.problems.AddKey(p.e.path, "the add-on %s of environment %s has a sidecar named %s; use another key", p.addOn.Name, p.x.env.Name, name)
		default:
			p.refuse("has a sidecar named "+name, "use another name", ofContainer(c)...)
		}
		p.checkPorts(c, own)
		spec["initContainers"] = append([]any{map[string]any(c)}, items(spec["initContainers"])...)
	}
}

// sharedWithSidecars lists the fields of a pod's spec by which a claim could stop a sidecar, or send its traffic elsewhere.
var sharedWithSidecars = []string{"dnsConfig", "hostAliases", "shareProcessNamespace"}

func (p podEdit) checkPatchBesideSidecars(add catalog.PodAddition) {
	for _, field := range sharedWithSidecars {
		if v := object(p.x.written(p.e), patchField)[field]; len(add.Sidecars) > 0 && v != nil && v != false && !slices.Contains(add.AllowPatch, field) {
			p.refuse("has a sidecar, which this would reach too", "remove it, or ask the platform team to list it in allowPatch", claim.Path{patchField, field})
		}
	}
}

// checkPorts refuses a port that the sidecar would keep a container from listening on, or take the Service's requests for.
func (p podEdit) checkPorts(sidecar resource.Object, own []resource.Object) {
	for _, port := range sidecar.List("ports") {
		for _, c := range own {
			for _, other := range c.List("ports") {
				name := other.Text("name")
				sameNumber := other["containerPort"] == port["containerPort"] && cmp.Or(other.Text("protocol"), tcp) == cmp.Or(port.Text("protocol"), tcp)
				if sameNumber || name != "" && name == port.Text("name") {
					p.refuse(strings.TrimSpace(fmt.Sprintf("has a sidecar with the port %v %s", port["containerPort"], port.Text("name"))),
						"use another number and name", claim.Path{"ports", name}, claim.Path{"port"})
				}
			}
		}
	}
}

// merge adds fields to those of a pod's spec at a path, so that the pod must meet the rules of both.
func (p podEdit) merge(into, from map[string]any, at claim.Path) {
	for _, name := range sortedKeys(from) {
		field := at.Field(name)
		fields, isMap := from[name].(map[string]any)
		switch own, list := into[name], items(from[name]); {
		case own == nil:
			into[name] = from[name]
		case isMap:
			p.merge(object(into, name), fields, field)
		case name == "nodeSelectorTerms":
			into[name] = intersect(items(own), list)
		case list != nil:
			into[name] = p.union(items(own), list, field)
		case !same(own, from[name]):
			causes := []claim.Path{claim.Path{patchField}.Field(field...)}
			if pool, _ := p.e.data["pool"].(string); resource.Object(p.x.env.Pools[pool]).Get(field...) != nil {
				causes = append(causes, claim.Path{"pool"})
			}
			p.refuse(fmt.Sprintf("sets %s to %v", field, from[name]), "remove this, or choose one that agrees", causes...)
		}
	}
}

func (p podEdit) union(own, more []any, field claim.Path) []any {
	// The API server takes one constraint for each pair of these.
	spreadOf := func(item any) [2]any {
		constraint, _ := item.(map[string]any)
		return [2]any{constraint["topologyKey"], constraint["whenUnsatisfiable"]}
	}
	all := slices.Clone(own)
	for _, item := range more {
		if holds(own, item) {
			continue
		}
		if over := spreadOf(item); field[0] == "topologySpreadConstraints" && slices.ContainsFunc(own, func(other any) bool { return spreadOf(other) == over }) {
			p.refuse(fmt.Sprintf("spreads pods over %v", over[0]), "remove that here", claim.Path{patchField, field[0]}, claim.Path{"spread"})
		}
		all = append(all, item)
	}
	return all
}

// intersect returns the terms that a node meets if it meets one of each list. To append them would let it meet either.
func intersect(own, more []any) []any {
	if len(own) == 0 || len(more) == 0 {
		return slices.Concat(own, more)
	}
	var terms []any
	for _, a := range own {
		for _, b := range more {
			term := map[string]any{}
			first, _ := a.(map[string]any)
			second, _ := b.(map[string]any)
			maps.Copy(term, first)
			for name, requirements := range second {
				term[name] = slices.Concat(items(term[name]), items(requirements))
			}
			terms = append(terms, term)
		}
	}
	return terms
}

func items(v any) []any {
	list, _ := v.([]any)
	return list
}

func named(list []resource.Object, name string) bool {
	return slices.ContainsFunc(list, func(item resource.Object) bool { return item.Text("name") == name })
}

func same(a, b any) bool { return bytes.Equal(ref.Marshal(a), ref.Marshal(b)) }

func holds(list []any, item any) bool {
	return slices.ContainsFunc(list, func(other any) bool { return same(other, item) })
}
