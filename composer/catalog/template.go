package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"cuelang.org/go/cue"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// A Template is a CUE struct that fills `output` once it is given `input`.
type Template struct {
	// Spec describes its entries, and Placement the placement that it adds beside them.
	Spec, Placement *schema.Schema

	path  cue.Path
	stock bool
	kinds []Kind
	// routeKinds and metricsKinds are emitted only in the environments that ask for them.
	routeKinds, metricsKinds map[string]Kind
}

func newTemplate(v cue.Value) (*Template, error) {
	t := &Template{path: pathOf(v)}
	spec := v.LookupPath(definition("spec"))
	if !spec.Exists() || !field(v, "kinds").Exists() {
		return nil, faultAt(v, "a template needs #spec and kinds")
	}
	var err error
	if t.Spec, err = walk(spec, 0); err != nil {
		return nil, err
	}
	t.Placement = &schema.Schema{Type: schema.Object}
	if p := v.LookupPath(definition("placement")); p.Exists() {
		if t.Placement, err = walk(p, 0); err != nil {
			return nil, err
		}
	}
	for name, into := range map[string]*map[string]Kind{"routeKinds": &t.routeKinds, "metricsKinds": &t.metricsKinds} {
		if r := field(v, name); r.Exists() {
			if err := decode(r, into); err != nil {
				return nil, err
			}
		}
	}
	return t, cmp.Or(templateFits(v), readKinds(v, &t.kinds))
}

// KindsIn returns the kinds that the template may emit in an environment.
func (t *Template) KindsIn(env Environment) []Kind {
	kinds := slices.Clip(t.kinds)
	if k, ok := t.routeKinds[env.Routes.Kind]; ok {
		kinds = append(kinds, k)
	}
	if k, ok := t.metricsKinds[env.Metrics.Kind]; ok {
		kinds = append(kinds, k)
	}
	return kinds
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

// A Result is what a template gave, as parts of a node. Graphs share it, so it is never changed.
type Result struct {
	Objects []graph.Object
	Stages  []graph.Stage
	Fixed   map[string]graph.Fixed
	// Problems holds reasons to refuse the input, by dotted path.
	Problems map[string]string
}

// Evaluate runs a template on its [PodInput], [ModuleInput] or [SpecInput], and gives each object the labels.
func (c *Catalog) Evaluate(t *Template, in any, labels map[string]string) (*Result, error) {
	text := ref.Marshal(in)
	if t.stock && !mimicsBlank(text) {
		if out := c.fillStencil(t, in, labels); out != nil && out.keepsReferences(string(text)) == nil {
			return out, nil
		}
	}
	key := digest.Of(32, t.path.String(), string(text))
	if out, ok := c.outputs.Get(key); ok {
		return out, nil
	}
	out, err := c.evaluateWhole(t, text, labels)
	if err != nil {
		return nil, err
	}
	if len(out.Problems) == 0 {
		if err := out.keepsReferences(string(text)); err != nil {
			return nil, err
		}
	}
	c.outputs.Add(key, out)
	return out, nil
}

func (c *Catalog) evaluateWhole(t *Template, input json.RawMessage, labels map[string]string) (out *Result, err error) {
	err = c.cue.use(t.path, func(v cue.Value) (int, error) {
		var raw rawOutput
		err := decode(field(v.FillPath(cue.MakePath(cue.Str("input")), literal(input)), "output"), &raw)
		if err == nil {
			out, err = raw.finish(labels)
		}
		return len(input) + out.size(), err
	})
	return out, err
}

func (raw rawOutput) finish(labels map[string]string) (*Result, error) {
	if err := raw.followModels(); err != nil {
		return nil, err
	}
	objects, err := finishObjects(raw.Objects, labels)
	if err != nil {
		return nil, err
	}
	out := &Result{Objects: objects, Stages: generateFirst(objects), Problems: raw.Problems}
	for _, s := range raw.Stages {
		stage := graph.Stage{Name: s.Name, Canary: s.Canary, Pause: time.Duration(s.PauseSeconds) * time.Second}
		if stage.Objects, err = finishObjects(s.Objects, labels); err != nil {
			return nil, err
		}
		for _, o := range objects {
			if (s.Use == nil || slices.Contains(*s.Use, o.Key) || namedIn(stage.Objects, o.Key)) && !slices.Contains(s.Except, o.Key) {
				stage.Use = append(stage.Use, o.Key)
			}
		}
		out.Stages = append(out.Stages, stage)
	}
	for name, f := range raw.Fixed {
		if out.Fixed == nil {
			out.Fixed = map[string]graph.Fixed{}
		}
		out.Fixed[name] = graph.Fixed{Value: string(ref.Marshal(f.Value)), Why: f.Why}
	}
	return out, nil
}

// All returns the node's objects and those of its stages.
func (out *Result) All() []graph.Object {
	all := slices.Clip(out.Objects)
	for _, s := range out.Stages {
		all = append(all, s.Objects...)
	}
	return all
}

func (out *Result) size() (bytes int) {
	if out != nil {
		for _, o := range out.All() {
			bytes += len(o.Manifest)
		}
	}
	return bytes
}

// outputsRoot starts a reference to the output of an infra entry.
const outputsRoot = "infra"

// keepsReferences fails if the template dropped or mangled a reference, as
// encoding it would. The placeholder would then be shipped in place of the value.
func (out *Result) keepsReferences(in string) error {
	kept := map[string]bool{}
	for _, o := range out.All() {
		for _, r := range append(ref.Parse(o.Manifest).Refs(), DataRefs(o)...) {
			kept[r.String()] = true
		}
	}
	for _, r := range ref.Parse(in).Refs() {
		if kind, _, _ := r.Key(); !kept[r.String()] && (kind != "" || r.Root() == outputsRoot || r.Root() == graph.Identity) {
			return fmt.Errorf("its template does not pass %s through unchanged", r)
		}
	}
	return nil
}

// DataRefs returns the references in the data of an object that is named by its content.
func DataRefs(o graph.Object) []ref.Ref {
	var refs []ref.Ref
	for _, key := range sortedKeys(o.Data) {
		refs = append(refs, ref.Parse(o.Data[key]).Refs()...)
	}
	return refs
}
