package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// A Module is the interface of a Terraform module, in the order of its files.
type Module struct {
	Variables []Variable
	Outputs   []Output
	// Floating names the providers that it uses with neither an exact version nor an entry in a lock file.
	Floating []string

	sources map[string][]byte
	// outside holds the place of each call of a module outside its folder.
	outside []string
}

// A Variable is an input of a module.
type Variable struct {
	Name, Description   string
	Required, Sensitive bool

	*declaration
}

// An Output is an output of a module.
type Output struct {
	Name, Description string
	Sensitive         bool

	*declaration
}

// A declaration is a variable or output block, after override files have been merged into it.
type declaration struct {
	kind, name string
	at         hcl.Range
	attributes hcl.Attributes
	conditions []hcl.Expression
}

// Place returns where the block starts, as file:line:column.
func (d *declaration) Place() string { return position(d.at) }

var (
	fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "variable", LabelNames: []string{"name"}},
		{Type: "output", LabelNames: []string{"name"}},
	}}
	declarationSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "type"}, {Name: "default"}, {Name: "description"}, {Name: "sensitive"}, {Name: "nullable"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "validation"}},
	}
	validationSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "condition", Required: true}}}
)

// ReadModule reads the variables and outputs of the module in dir. It runs nothing, and follows no module call.
func ReadModule(dir string) (*Module, error) { return ReadModuleFS(os.DirFS(dir), dir) }

// ReadModuleFS is ReadModule for the module at the top of fsys, which messages call dir.
func ReadModuleFS(fsys fs.FS, dir string) (*Module, error) {
	m, err := readModule(fsys, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read module %s: %w", dir, err)
	}
	return m, nil
}

func readModule(fsys fs.FS, dir string) (*Module, error) {
	files, err := modules.ConfigFiles(fsys)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, errors.New("it has no .tf files; name the folder that holds the module's variables")
	}
	m := &Module{sources: map[string][]byte{}}
	var all []*declaration
	used := providers{}
	for _, f := range files {
		if f.Shadowed {
			continue
		}
		source, err := fs.ReadFile(fsys, f.Name)
		if err != nil {
			return nil, err
		}
		path := filepath.Join(dir, f.Name)
		m.sources[path] = source
		body, err := parseFile(source, path)
		if err != nil {
			return nil, err
		}
		used.read(body)
		m.outside = append(m.outside, callsOutside(body)...)
		found, err := declarations(body)
		if err != nil {
			return nil, err
		}
		if all, err = merge(all, found, f.Override); err != nil {
			return nil, err
		}
	}
	for _, d := range all {
		if err := m.add(d); err != nil {
			return nil, err
		}
	}
	m.Floating, err = used.floating(fsys, dir)
	return m, err
}

func callsOutside(file hcl.Body) (places []string) {
	for _, call := range blocks(file, "module", "name") {
		content, _, _ := call.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "source"}}})
		if source := content.Attributes["source"]; source != nil && strings.HasPrefix(path.Clean(constantText(source.Expr))+"/", "../") {
			places = append(places, position(source.Range))
		}
	}
	return places
}

func parseFile(source []byte, path string) (hcl.Body, error) {
	// HCL lets some invalid bytes through in a name, and CUE does not.
	if !utf8.Valid(source) {
		return nil, fmt.Errorf("%s: the file is not valid UTF-8", path)
	}
	parse := hclparse.NewParser().ParseHCL
	if strings.HasSuffix(path, ".json") {
		parse = hclparse.NewParser().ParseJSON
	}
	file, diags := parse(source, path)
	if diags.HasErrors() {
		return nil, diagnosticError(diags)
	}
	return file.Body, nil
}

func declarations(file hcl.Body) ([]*declaration, error) {
	content, _, diags := file.PartialContent(fileSchema)
	if diags.HasErrors() {
		return nil, diagnosticError(diags)
	}
	var found []*declaration
	for _, block := range content.Blocks {
		body, _, diags := block.Body.PartialContent(declarationSchema)
		if diags.HasErrors() {
			return nil, diagnosticError(diags)
		}
		d := &declaration{kind: block.Type, name: block.Labels[0], at: block.DefRange, attributes: body.Attributes}
		if !hclsyntax.ValidIdentifier(d.name) {
			return nil, fmt.Errorf("%s: %q is not a valid %s name", position(d.at), d.name, d.kind)
		}
		for _, validation := range body.Blocks {
			rule, _, diags := validation.Body.PartialContent(validationSchema)
			if diags.HasErrors() {
				return nil, diagnosticError(diags)
			}
			d.conditions = append(d.conditions, rule.Attributes["condition"].Expr)
		}
		found = append(found, d)
	}
	return found, nil
}

func merge(all, found []*declaration, override bool) ([]*declaration, error) {
	for _, d := range found {
		i := slices.IndexFunc(all, func(other *declaration) bool { return other.kind == d.kind && other.name == d.name })
		switch {
		case override && i < 0:
			return nil, fmt.Errorf("%s: there is no %s %q to override", position(d.at), d.kind, d.name)
		case override:
			maps.Copy(all[i].attributes, d.attributes)
		case i >= 0:
			return nil, fmt.Errorf("%s: %s %q is already declared at %s", position(d.at), d.kind, d.name, position(all[i].at))
		default:
			all = append(all, d)
		}
	}
	return all, nil
}

func (m *Module) add(d *declaration) error {
	description, err := d.constant("description", cty.StringVal(""))
	if err != nil {
		return err
	}
	sensitive, err := d.constant("sensitive", cty.False)
	if err != nil {
		return err
	}
	if d.kind == "output" {
		m.Outputs = append(m.Outputs, Output{Name: d.name, Description: description.AsString(), Sensitive: sensitive.True(), declaration: d})
		return nil
	}
	m.Variables = append(m.Variables, Variable{
		Name: d.name, Description: description.AsString(), Sensitive: sensitive.True(),
		Required: d.attributes["default"] == nil, declaration: d,
	})
	return nil
}

// constant returns an attribute's value in the type of fallback, or fallback if it is absent or null.
func (d *declaration) constant(name string, fallback cty.Value) (cty.Value, error) {
	attribute := d.attributes[name]
	if attribute == nil {
		return fallback, nil
	}
	value, diags := attribute.Expr.Value(nil)
	if diags.HasErrors() {
		return cty.NilVal, diagnosticError(diags)
	}
	value, err := convert.Convert(value, fallback.Type())
	if err != nil {
		return cty.NilVal, fmt.Errorf("%s: %s: %w", position(attribute.Range), name, err)
	}
	if value.IsNull() || !value.IsKnown() {
		return fallback, nil
	}
	return value, nil
}

func position(r hcl.Range) string {
	return fmt.Sprintf("%s:%d:%d", r.Filename, r.Start.Line, r.Start.Column)
}

func diagnosticError(diags hcl.Diagnostics) error {
	var errs []error
	for _, d := range diags {
		if d.Subject == nil {
			errs = append(errs, d)
			continue
		}
		errs = append(errs, fmt.Errorf("%s: %s: %s", position(*d.Subject), d.Summary, d.Detail))
	}
	return errors.Join(errs...)
}
