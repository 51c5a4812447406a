package expand

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// In envFrom and volumes, an output may name a Secret or a ConfigMap. The pods get a copy
// of it that is named by its content, so a change reaches them only as a release of their own.

const (
	envFromField = "envFrom"
	// copyOfAnnotation says what a copy was made from.
	copyOfAnnotation = claim.Group + "/copy-of"
)

// copiedKinds gives the kind that each field of envFrom or of a volume names.
var copiedKinds = map[string]string{"secrets": "Secret", "secret": "Secret", "configs": "ConfigMap", "config": "ConfigMap"}

// copiedKindAt returns the kind that is named at a place in a claim, or "" if no copy is made for that place.
func copiedKindAt(at claim.Path) string {
	if !slices.Contains([]string{appField, workersField, jobsField}, at[1]) {
		return ""
	}
	switch last := len(at) - 1; at[last-2] {
	case envFromField:
		return copiedKinds[at[last-1]]
	case volumesField:
		return copiedKinds[at[last]]
	}
	return ""
}

// checkCopied refuses what can be known now of an output that is to name an object. The rest is checked when it is bound.
func (x *expansion) checkCopied(u use, from *entry, o graph.Output) {
	kind := copiedKindAt(u.at)
	switch name := ref.AsText(o.Value); {
	case kind == "":
		x.problems.Add(u.at, "%s can name an object only in a workload's envFrom or volumes", u.ref)
	case from.node.Kind.IsShared():
		x.problems.Add(u.at, "%s is another claim's, and only its outputs are shared; use them in env or files", from.node.ID)
	case o.Own.Kind != "" && o.Own.Kind != kind:
		x.problems.Add(u.at, "%s names a %s, and this field takes a %s", u.ref, o.Own.Kind, kind)
	case o.Value == nil:
	case o.Value[0] != '"' || len(validation.IsDNS1123Subdomain(name)) > 0:
		x.problems.Add(u.at, "%s is %.60s, which is not the name of a %s; use an output that is", u.ref, o.Value, kind)
	default:
		x.checkReserved(u.at, kind, name)
	}
}

// withCopies returns a container, or a workload with its volumes, in which each such output is replaced by the name of its copy.
func (x *expansion) withCopies(e *entry, container map[string]any) map[string]any {
	replace := func(fields map[string]any) map[string]any {
		fields = maps.Clone(fields)
		for field, kind := range copiedKinds {
			switch v := fields[field].(type) {
			case string:
				fields[field] = x.copyFor(e, kind, v)
			case []any:
				names := make([]any, len(v))
				for i, name := range v {
					text, _ := name.(string)
					names[i] = x.copyFor(e, kind, text)
				}
				fields[field] = names
			}
		}
		return fields
	}
	out := maps.Clone(container)
	if from := object(container, envFromField); len(from) > 0 {
		out[envFromField] = replace(from)
	}
	if volumes := maps.Clone(object(container, volumesField)); len(volumes) > 0 {
		for name := range volumes {
			volumes[name] = replace(object(volumes, name))
		}
		out[volumesField] = volumes
	}
	return out
}

// copyFor returns a plain name as it is. For an output, it notes the copy and returns a reference to that.
func (x *expansion) copyFor(e *entry, kind, text string) string {
	r := ref.Parse(text).Alone()
	if r == nil {
		return text
	}
	id, output := r.Output()
	if x.byID[id] == nil {
		return text
	}
	e.need(id, e.path)
	mark := digest.Of(8, x.claim.Name, e.node.ID, x.byID[id].node.StableID, output, kind)
	key := "purlin-copy-" + mark
	name := ref.Ref{Path: []string{ref.ObjectRoot, key}}.String()
	reflection := "liqo.io/skip-reflection"
	if slices.ContainsFunc(e.placements(), func(p placement) bool { return p.Strategy != local }) {
		reflection = "liqo.io/allow-reflection"
	}
	if e.pods.copies == nil {
		e.pods.copies = map[string]graph.Object{}
	}
	e.pods.copies[key] = graph.Object{
		Key: key, Ref: claim.ObjectRef{APIVersion: "v1", Kind: kind, Name: x.workloadName(e) + "-" + mark}, Naming: graph.ByContent,
		Copy: &graph.Copy{Node: id, Output: output, Reserved: x.reservedNames(kind)},
		Manifest: string(ref.Marshal(map[string]any{"apiVersion": "v1", "kind": kind, "immutable": true, "metadata": map[string]any{
			"name": name, "labels": x.labels(e), "annotations": map[string]string{reflection: "true", copyOfAnnotation: text},
		}})),
	}
	return name
}

// reservedNames is reserves as a regular expression, for a name that is known only in the cluster.
func (x *expansion) reservedNames(kind string) string {
	if kind != "Secret" {
		return "^tfplan-"
	}
	patterns := []string{terraformOwn.String()}
	for _, name := range x.env.Runner.Secrets {
		patterns = append(patterns, "^"+regexp.QuoteMeta(name)+"$")
	}
	return strings.Join(patterns, "|")
}

// addCopies puts a workload's copies before its other objects, which refer to their names, and in each of its stages.
func (e *entry) addCopies() {
	if len(e.pods.copies) == 0 || len(e.node.Objects) == 0 {
		return
	}
	keys := sortedKeys(e.pods.copies)
	var copies []graph.Object
	for _, key := range keys {
		copies = append(copies, e.pods.copies[key])
	}
	// Graphs share a template's output.
	e.node.Objects, e.node.Stages = slices.Concat(copies, e.node.Objects), slices.Clone(e.node.Stages)
	for i := range e.node.Stages {
		e.node.Stages[i].Use = slices.Concat(keys, e.node.Stages[i].Use)
	}
}
