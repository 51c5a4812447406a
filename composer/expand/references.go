package expand

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/internal/suggest"
	"github.com/purlin-dev/purlin/composer/schema"
)

// The roots of references in a claim, besides its sections infra, app and workers.
const (
	claimRoot = "claim"
	envRoot   = "env"
	podRoot   = "pod"
)

var (
	roots   = []string{infraField, claimRoot, envRoot, ref.SecretsRoot, ref.ConfigsRoot, podRoot, appField, workersField}
	filters = []string{ref.URLEncode, ref.JSON}

	// podFields maps $(pod.<field>) to the downward API.
	podFields = map[string]string{
		"name": "metadata.name", "namespace": "metadata.namespace", "uid": "metadata.uid", "ip": "status.podIP",
		"hostIP": "status.hostIP", "nodeName": "spec.nodeName", "serviceAccountName": "spec.serviceAccountName",
	}

	// formatKinds maps the formats that name an existing object to its kind.
	formatKinds = map[string]string{"secretName": "Secret", "configName": "ConfigMap", "serviceAccount": "ServiceAccount"}

	// opening finds text that starts like one of our references, and braces that
	// take the place of its parentheses. It leaves a shell's $(app.sh --version) alone.
	opening = regexp.MustCompile(`\$+(\(\s*((infra|claim|env|secrets|configs|pod)\.|(app|workers\.[-\w]+)\.(host|ports?|address|routes)\b)[^)]*\)?|\{infra\.[^}]*\})`)
)

// A use is a reference to an output, and where the claim makes it.
type use struct {
	ref   ref.Ref
	at    claim.Path
	allow schema.Refs
}

// visit sees each string of a claim. It fills in the references whose values
// are known now, and keeps those to outputs for checkUses.
func (x *expansion) visit(at claim.Path, s *schema.Schema, text string) string {
	x.checkReserved(at, formatKinds[s.Format], text)
	if !strings.Contains(text, "$") {
		return text
	}
	for _, m := range opening.FindAllString(text, -1) {
		if !strings.HasPrefix(m, "$$") && ref.Parse(m).Alone() == nil {
			x.problems.Add(at, "%.60s is not a well-formed reference; write one like $(infra.db.host|urlencode), with no spaces", m)
		}
	}
	var out ref.Builder
	parsed := ref.Parse(text)
	for _, part := range parsed {
		if part.Ref == nil {
			out.Literal(part.Literal)
			continue
		}
		if why := x.objection(*part.Ref, at, s.Refs, len(parsed) == 1); why != "" {
			x.problems.Add(at, "%s", why)
			continue
		}
		if v, known := x.constant(*part.Ref); known {
			out.Literal(part.Ref.Apply(v))
			continue
		}
		if out.Add(part); part.Ref.Root() == infraField {
			x.uses = append(x.uses, use{ref: *part.Ref, at: at, allow: s.Refs})
		}
		kind, name, _ := part.Ref.Key()
		x.checkReserved(at, kind, name)
	}
	return out.Take().String()
}

// constant returns the value of a reference, if it is known before anything is released.
func (x *expansion) constant(r ref.Ref) (ref.Value, bool) {
	if r.Root() == appField || r.Root() == workersField {
		v, why := x.address(r)
		return v, why == ""
	}
	return x.setting(r)
}

// setting returns the value of a reference to the claim or the environment.
func (x *expansion) setting(r ref.Ref) (ref.Value, bool) {
	v, ok := x.constants(r.Root())[r.Path[1]]
	return v, ok && len(r.Path) == 2
}

func (x *expansion) constants(root string) map[string]ref.Value {
	switch root {
	case claimRoot:
		return map[string]ref.Value{"name": ref.String(x.claim.Name), "namespace": ref.String(x.claim.Namespace)}
	case envRoot:
		return x.env.RawValues
	}
	return nil
}

// objection returns what is wrong with a reference's form or its place.
func (x *expansion) objection(r ref.Ref, at claim.Path, allow schema.Refs, alone bool) string {
	if !slices.Contains(roots, r.Root()) {
		return fmt.Sprintf("%s has the unknown root %q (write $%s to keep it as text)%s", r, r.Root(), r, suggest.Hint(r.Root(), roots))
	}
	if allow == schema.NoRefs {
		return fmt.Sprintf("%s is not allowed here; references go in env, files, command, args, annotations, substitute and inputs", r)
	}
	if allow == schema.ConstantRefs && r.Root() != claimRoot && r.Root() != envRoot {
		return fmt.Sprintf("%s is not allowed here; only $(claim.<field>) and $(env.<value>) are", r)
	}
	for _, f := range r.Filters {
		if !slices.Contains(filters, f) {
			return fmt.Sprintf("%s has the unknown filter %q%s", r, f, suggest.Hint(f, filters))
		}
	}
	rest := strings.Join(r.Path[1:], ".")
	switch r.Root() {
	case infraField:
		if len(r.Path) != 3 {
			return fmt.Sprintf("%s must have the form $(infra.<key>.<output>)", r)
		}
		return ""
	case appField, workersField:
		_, why := x.address(r)
		return why
	case claimRoot, envRoot:
		if _, ok := x.setting(r); !ok {
			owner := map[string]string{claimRoot: "the claim", envRoot: "environment " + x.env.Name}[r.Root()]
			return fmt.Sprintf("%s has no value %q%s", owner, rest, hint(rest, x.constants(r.Root())))
		}
		return ""
	}
	if r.Root() != podRoot {
		return keyObjection(r, allow >= schema.SensitiveRefs && at[1] != infraField)
	}
	switch {
	case allow != schema.EnvRefs || !alone || len(r.Filters) > 0:
		return fmt.Sprintf("%s can only be the whole value of an env variable, with no filter", r)
	case podFields[rest] == "":
		return fmt.Sprintf("a pod has no field %q%s", rest, hint(rest, podFields))
	}
	return ""
}

// keyObjection is objection, for a key of an existing Secret or ConfigMap.
func keyObjection(r ref.Ref, allowed bool) string {
	switch _, name, key := r.Key(); {
	case !allowed:
		return fmt.Sprintf("%s can only go in env or files", r)
	case key == "" || len(validation.IsDNS1123Subdomain(name)) > 0:
		return fmt.Sprintf("%s must have the form $(%s.<name>.<key>), with the name in lower case", r, r.Root())
	}
	return ""
}

// checkUses checks each reference to an output, and draws its edge.
func (x *expansion) checkUses() {
	for _, u := range x.uses {
		id, name := u.ref.Output()
		from := x.byID[id]
		if from == nil {
			x.problems.Add(u.at, "there is no %s%s", id, x.nodeHint(id, infraField+"."))
			continue
		}
		if user := x.entryAt(u.at); user != nil {
			user.need(id, u.at)
		}
		switch o, ok := from.output(name); {
		case !ok && x.lacks(u.ref):
			x.checkLacking(u)
		case !ok && from.infra.outputsKnown:
			x.problems.Add(u.at, "%s has no output %q%s", id, name, hint(name, from.outputNames()))
		case o.Sensitive && u.allow < schema.SensitiveRefs:
			x.problems.Add(u.at, "%s is sensitive, so it can only go in env, files or inputs, which reach their user through a Secret", u.ref)
		case u.allow == schema.NameRefs:
			x.checkCopied(u, from, o)
		}
	}
	for _, e := range x.entries {
		x.checkWiring(e)
		// A bad reference in the app is also one in all that inherit from it.
		if e.pods != nil && e.pods.Inherit && x.problems.Under(specPath.Field(appField)) {
			e.broken = true
		}
	}
}

func (x *expansion) entryAt(at claim.Path) *entry {
	if e := x.byID[at[1]]; e != nil {
		return e
	}
	return x.byID[strings.Join(at[1:min(3, len(at))], ".")]
}

// nodeHint suggests a node whose id starts with prefix, also for a bare key.
func (x *expansion) nodeHint(id, prefix string) string {
	var ids []string
	for _, e := range x.entries {
		if e.key == id {
			return fmt.Sprintf("; did you mean %q?", e.node.ID)
		}
		if strings.HasPrefix(e.node.ID, prefix) {
			ids = append(ids, e.node.ID)
		}
	}
	return suggest.Hint(id, ids)
}
