package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/format"
	"github.com/hashicorp/hcl/v2"
)

// A Note says what an import did not carry over.
type Note struct {
	// Position is file:line:col in the module, or a file of the catalog.
	Position string `json:"position"`
	// Path is the variable, attribute, output or parameter that the note is about.
	Path    string `json:"path"`
	Message string `json:"message"`
}

func (n Note) String() string { return n.Position + ": " + n.Path + ": " + n.Message }

// defaultsGlue ends #params in every generated file.
const defaultsGlue = `
for name, value in #defaults {(name): *value | _}
for name, value in _moduleDefaults if #defaults[name] == _|_ {(name): *value | _}
`

// generate returns the CUE for m, from the package clause on. With a nil only, every variable is a parameter.
func generate(m *Module, pkg, name string, only []string) ([]byte, []Note, error) {
	g := &generator{module: m, schema: schemaWriter{ctx: cuecontext.New(), imports: map[string]bool{}}}
	params, defaults, err := g.params(only)
	if err != nil {
		return nil, nil, err
	}
	if params == "" {
		params = "{}\n" // Loops that yield nothing would leave #params open to any value.
	}
	outputs := g.outputs()

	var b strings.Builder
	fmt.Fprintf(&b, "package %s\n\n", pkg)
	for _, path := range slices.Sorted(maps.Keys(g.schema.imports)) {
		fmt.Fprintf(&b, "import %q\n", path)
	}
	fmt.Fprintf(&b, "\ntypes: %s: {\n#params: {\n%s%s}\n\n", label(name), params, defaultsGlue)
	fmt.Fprintf(&b, "// Defaults that replace the module's, by parameter.\n#defaults: {...}\n\n_moduleDefaults: {\n%s}\n\n", defaults)
	fmt.Fprintf(&b, "outputs: {\n%s}\n}\n", outputs)
	text, err := format.Source([]byte(b.String()))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot format the generated CUE: %w", err)
	}
	return text, g.notes, nil
}

type generator struct {
	module *Module
	schema schemaWriter
	notes  []Note
}

func (g *generator) note(at hcl.Range, path, format string, args ...any) {
	g.notes = append(g.notes, Note{Position: position(at), Path: path, Message: fmt.Sprintf(format, args...)})
}

func (g *generator) params(only []string) (params, defaults string, err error) {
	// Every variable takes part in naming, so that a parameter's name does not depend on which are picked.
	names := g.module.parameterNames()
	var p, d strings.Builder
	for _, v := range g.module.Variables {
		if only != nil && !slices.Contains(only, v.Name) {
			if v.Required {
				g.note(v.at, v.Name, "is required but left out; give it a value in the type's vars")
			}
			continue
		}
		f, err := newField(v, names[v.Name])
		if err != nil {
			return "", "", err
		}
		g.validations(v, f)
		if v.Sensitive && !is(f.shape, stringKind) && !is(f.shape, numberKind) && !is(f.shape, boolKind) && !is(f.shape, anyKind) {
			g.note(v.at, v.Name, "is sensitive, so it can only come from a Secret, which tofu-controller passes as a string and not as this type")
		}

		g.schema.sensitive = v.Sensitive
		g.schema.note = func(path, format string, args ...any) { g.note(v.at, path, format, args...) }
		declaration, fallback := g.schema.field(f, v.Name, false)
		p.WriteString(declaration + "\n")
		if fallback != "" {
			fmt.Fprintf(&d, "%s: %s\n", label(f.name), fallback)
		}
	}
	return p.String(), d.String(), nil
}

func (g *generator) validations(v Variable, f *field) {
	const maxQuoted = 100
	for _, condition := range v.conditions {
		r := f.constrain(condition)
		if r.whole {
			continue
		}
		at, what := condition.Range(), "this validation"
		if len(r.rules) > 0 {
			what = "part of this validation"
		}
		text := []rune(strings.Join(strings.Fields(string(at.SliceBytes(g.module.sources[at.Filename]))), " "))
		if len(text) > maxQuoted {
			text = append(text[:maxQuoted], []rune("...")...)
		}
		g.note(at, v.Name, "%s is left to Terraform: %s", what, string(text))
	}
}

func (g *generator) outputs() string {
	var all []string
	for _, o := range g.module.Outputs {
		all = append(all, o.Name)
	}
	names := camelNames(all)
	var b strings.Builder
	for _, o := range g.module.Outputs {
		if names[o.Name] != camel(o.Name) {
			g.note(o.at, o.Name, keepsSpelling)
		}
		sensitive := ""
		if o.Sensitive {
			sensitive = ", sensitive: true"
		}
		fmt.Fprintf(&b, "%s%s: {name: %s%s}\n", comment(o.Description), label(names[o.Name]), quote(o.Name), sensitive)
	}
	return b.String()
}

func (m *Module) parameterNames() map[string]string {
	var all []string
	for _, v := range m.Variables {
		all = append(all, v.Name)
	}
	return camelNames(all)
}

// pick returns the variables that the given names mean, as either the module or a claim spells them.
func (m *Module) pick(given []string) ([]string, error) {
	names := m.parameterNames()
	variables := map[string]string{}
	for variable, param := range names {
		variables[variable], variables[param] = variable, variable
	}
	picked := []string{}
	for _, name := range given {
		if variables[name] == "" {
			known := strings.Join(slices.Sorted(maps.Keys(names)), ", ")
			return nil, fmt.Errorf("the module has no variable %q; it has %s", name, cmp.Or(known, "none"))
		}
		picked = append(picked, variables[name])
	}
	slices.Sort(picked)
	return slices.Compact(picked), nil
}
