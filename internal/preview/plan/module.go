package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// A module is what a root module's own files declare.
type module struct {
	dir string
	// files holds the configuration files, by name.
	files              map[string]*hcl.File
	variables, outputs map[string]declaration
}

// A declaration is a variable or an output.
type declaration struct {
	// typ is the type constraint, as HCL.
	typ       string
	sensitive bool
}

var (
	moduleSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "variable", LabelNames: []string{"name"}}, {Type: "output", LabelNames: []string{"name"}},
	}}
	declarationSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "type"}, {Name: "sensitive"}}}
)

func readModule(dir string) (*module, error) {
	files, err := modules.ConfigFiles(os.DirFS(dir))
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("the folder %s holds no .tf file", filepath.Base(dir))
	}
	m := &module{dir: dir, files: map[string]*hcl.File{}, variables: map[string]declaration{}, outputs: map[string]declaration{}}
	for _, f := range files {
		if err := m.read(f); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *module) read(f modules.ConfigFile) error {
	name := f.Name
	text, err := os.ReadFile(filepath.Join(m.dir, name))
	if err != nil {
		return err
	}
	parse := hclparse.NewParser().ParseHCL
	if isJSON(name) {
		parse = hclparse.NewParser().ParseJSON
	}
	file, diags := parse(text, name)
	if diags.HasErrors() {
		return diags
	}
	if m.files[name] = file; f.Shadowed {
		return nil
	}

	// Terraform reports what is wrong with these blocks better than we could.
	content, _, _ := file.Body.PartialContent(moduleSchema)
	for _, b := range content.Blocks {
		into := map[string]map[string]declaration{"variable": m.variables, "output": m.outputs}[b.Type]
		d := into[b.Labels[0]]
		body, _, _ := b.Body.PartialContent(declarationSchema)
		if a := body.Attributes["type"]; a != nil {
			if d.typ = string(a.Expr.Range().SliceBytes(text)); isJSON(name) {
				_ = json.Unmarshal([]byte(d.typ), &d.typ)
			}
		}
		if a := body.Attributes["sensitive"]; a != nil {
			v, _ := a.Expr.Value(nil)
			v, err := convert.Convert(v, cty.Bool)
			d.sensitive = err != nil || !v.RawEquals(cty.False)
		}
		into[b.Labels[0]] = d
	}
	return nil
}

func isJSON(name string) bool { return strings.HasSuffix(name, ".json") }

// checkOutputs lists where a node's outputs disagree with its module's.
func (m *module) checkOutputs(n *graph.Node) []string {
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(n.Outputs)) {
		o := n.Outputs[name]
		switch theirs, ok := m.outputs[o.Secret.Key]; {
		case !ok:
			problems = append(problems, fmt.Sprintf("the module has no output %q; correct or remove the declaration of %s", o.Secret.Key, name))
		case theirs.sensitive && !o.Sensitive:
			problems = append(problems, fmt.Sprintf(
				"the module marks its output %q sensitive, but it is declared plain, so its value would show in status; set sensitive: true on %s", o.Secret.Key, name))
		}
	}
	return problems
}

// exposes names a value that is a secret to the claim and not to the module, or
// returns "". Terraform does not track what a module derives from such a value.
func (m *module) exposes(n *graph.Node, j job) string {
	for _, name := range slices.Sorted(slices.Values(j.sensitive)) {
		if v, ok := m.variables[name]; ok && !v.sensitive {
			return fmt.Sprintf("variable %q", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Outputs)) {
		o := n.Outputs[name]
		if theirs, ok := m.outputs[o.Secret.Key]; ok && o.Sensitive && !theirs.sensitive {
			return fmt.Sprintf("output %q", o.Secret.Key)
		}
	}
	return ""
}
