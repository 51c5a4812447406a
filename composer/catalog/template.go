package catalog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cuelang.org/go/cue"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A Kind is a kind of object that a catalog can emit.
type Kind struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Resource is the plural in the API's paths, if the catalog gives it.
	Resource string `json:"resource,omitempty"`
}

// A template is a CUE struct that fills `output` once it is given `input`.
type template struct {
	path      cue.Path
	spec      *schema.Schema
	placement *schema.Schema
	kinds     []Kind
	// routeKinds are emitted only in the environments that ask for them.
	routeKinds map[string]Kind
}

func newTemplate(v cue.Value) (*template, error) {
	t := &template{path: pathOf(v)}
	spec := v.LookupPath(definition("spec"))
	if !spec.Exists() || !field(v, "kinds").Exists() {
		return nil, faultAt(v, "a template needs #spec and kinds")
	}
	var err error
	if t.spec, err = walk(spec, 0); err != nil {
		return nil, err
	}
	t.placement = &schema.Schema{Type: schema.Object}
	if p := v.LookupPath(definition("placement")); p.Exists() {
		if t.placement, err = walk(p, 0); err != nil {
			return nil, err
		}
	}
	if r := field(v, "routeKinds"); r.Exists() {
		if err := decode(r, &t.routeKinds); err != nil {
			return nil, err
		}
	}
	return t, readKinds(v, &t.kinds)
}

func (t *template) kindsIn(env *environment) []Kind {
	if k, ok := t.routeKinds[env.Routes.Kind]; ok {
		return append(slices.Clip(t.kinds), k)
	}
	return t.kinds
}

// input is what every template gets. Each kind of entry embeds it.
type input struct {
	Claim struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"claim"`
	Node struct {
		ID     string            `json:"id"`
		Key    string            `json:"key"`
		Name   string            `json:"name"`
		Labels map[string]string `json:"labels"`
	} `json:"node"`
	Environment map[string]ref.Value `json:"environment"`
}

// rawOutput is a template's `output`.
type rawOutput struct {
	Objects map[string]rawObject `json:"objects"`
	Stages  []struct {
		Name         string               `json:"name"`
		Use          *[]string            `json:"use"`
		Except       []string             `json:"except"`
		Objects      map[string]rawObject `json:"objects"`
		Canary       bool                 `json:"canary"`
		PauseSeconds int                  `json:"pauseSeconds"`
	} `json:"stages"`
	Fixed map[string]struct {
		Value any    `json:"value"`
		Why   string `json:"why"`
	} `json:"fixed"`
	Problems map[string]string `json:"problems"`
}

// output is a rawOutput as parts of a node. Graphs share it, so it is never changed.
type output struct {
	objects  []graph.Object
	stages   []graph.Stage
	fixed    map[string]graph.Fixed
	problems map[string]string
}

// evaluate runs a template on one node.
func (c *Catalog) evaluate(t *template, in any, labels map[string]string) (*output, error) {
	text := ref.Marshal(in)
	key := digest.Of(32, t.path.String(), string(text))
	if out, ok := c.outputs.Get(key); ok {
		return out, nil
	}
	var out *output
	err := c.cue.use(t.path, func(v cue.Value) (int, error) {
		var raw rawOutput
		err := decode(field(v.FillPath(cue.MakePath(cue.Str("input")), literal(text)), "output"), &raw)
		if err == nil {
			out, err = raw.finish(labels)
		}
		return len(text) + out.size(), err
	})
	if err != nil {
		return nil, err
	}
	if len(out.problems) == 0 {
		if err := out.keepsReferences(string(text)); err != nil {
			return nil, err
		}
	}
	c.outputs.Add(key, out)
	return out, nil
}

func (raw rawOutput) finish(labels map[string]string) (*output, error) {
	objects, err := finishObjects(raw.Objects, labels)
	if err != nil {
		return nil, err
	}
	out := &output{objects: objects, problems: raw.Problems}
	for _, s := range raw.Stages {
		stage := graph.Stage{Name: s.Name, Canary: s.Canary, Pause: time.Duration(s.PauseSeconds) * time.Second}
		for _, o := range objects {
			if (s.Use == nil || slices.Contains(*s.Use, o.Key)) && !slices.Contains(s.Except, o.Key) {
				stage.Use = append(stage.Use, o.Key)
			}
		}
		if stage.Objects, err = finishObjects(s.Objects, labels); err != nil {
			return nil, err
		}
		out.stages = append(out.stages, stage)
	}
	for name, f := range raw.Fixed {
		if out.fixed == nil {
			out.fixed = map[string]graph.Fixed{}
		}
		out.fixed[name] = graph.Fixed{Value: string(ref.Marshal(f.Value)), Why: f.Why}
	}
	return out, nil
}

// all returns the node's objects and those of its stages.
func (out *output) all() []graph.Object {
	all := slices.Clip(out.objects)
	for _, s := range out.stages {
		all = append(all, s.Objects...)
	}
	return all
}

func (out *output) size() (bytes int) {
	if out != nil {
		for _, o := range out.all() {
			bytes += len(o.Manifest)
		}
	}
	return bytes
}

// keepsReferences fails if the template dropped or mangled a reference, as
// encoding it would. The placeholder would then be shipped in place of the value.
func (out *output) keepsReferences(in string) error {
	kept := map[string]bool{}
	for _, o := range out.all() {
		for _, r := range append(ref.Parse(o.Manifest).Refs(), dataRefs(o)...) {
			kept[r.String()] = true
		}
	}
	for _, r := range ref.Parse(in).Refs() {
		if !kept[r.String()] && (r.Root() == infraField || r.Root() == graph.Identity) {
			return fmt.Errorf("its template does not pass %s through unchanged", r)
		}
	}
	return nil
}

func dataRefs(o graph.Object) []ref.Ref {
	var refs []ref.Ref
	for _, key := range sortedKeys(o.Data) {
		refs = append(refs, ref.Parse(o.Data[key]).Refs()...)
	}
	return refs
}

// report records the problems that a template or a type found, by dotted path below at.
func (x *expansion) report(at claim.Path, problems map[string]string) {
	for _, path := range sortedKeys(problems) {
		x.problems.Add(at.Field(strings.FieldsFunc(path, func(r rune) bool { return r == '.' })...), "%s", problems[path])
	}
}
