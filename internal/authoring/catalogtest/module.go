package catalogtest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/authoring/importer"
)

// A call is one Terraform node: a module, and what the catalog gives it and takes from it.
type call struct {
	// module is the source and the folder in it, joined by a slash.
	module string
	// caller is the type or the sample that made the call.
	caller, typeName string
	// known holds the variables with values. Those of wired are known only in a cluster, where those of
	// secret come from a Secret, as text.
	known         map[string]any
	wired, secret []string
	outputs       map[string]graph.Output
}

func (c call) variables() []string {
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(c.known)), c.wired, c.secret)))
}

var reference = regexp.MustCompile(`\$\((infra|identity)\.`)

// record notes the calls that a graph makes.
func (r *run) record(g *graph.Graph, caller string) {
	for _, n := range g.Nodes {
		if n.Kind != graph.Terraform {
			continue
		}
		c := call{module: strings.Trim(n.Fixed["module"].Value, `"`), caller: caller, typeName: n.Protection.Type, known: map[string]any{}, outputs: n.Outputs}
		for _, o := range composer.Render(g, n) {
			c.secret = append(c.secret, slices.Sorted(maps.Keys(o.Map("stringData")))...)
			for _, v := range o.List("spec", "vars") {
				if reference.MatchString(compact(v["value"])) {
					c.wired = append(c.wired, v.Text("name"))
				} else {
					c.known[v.Text("name")] = v["value"]
				}
			}
		}
		r.calls = append(r.calls, c)
	}
}

func (r *run) checkModules(ctx context.Context) ([]Check, error) {
	byModule := map[string][]call{}
	for _, c := range r.calls {
		byModule[c.module] = append(byModule[c.module], c)
	}
	var checks []Check
	for _, name := range slices.Sorted(maps.Keys(byModule)) {
		check := Check{Subject: "module " + name, Status: Passed}
		if m := r.readModule(&check, name); m != nil {
			for _, c := range byModule[name] {
				r.checkVariables(&check, m, c)
				checkOutputs(&check, m, c)
			}
			if check.Status == Passed && r.Terraform != "" {
				if err := checkValues(ctx, &check, r.Terraform, m, byModule[name]); err != nil {
					return nil, fmt.Errorf("cannot check module %s with %s: %w", name, r.Terraform, err)
				}
			}
			for _, provider := range m.Floating {
				check.fail("any run may take a new release of the provider %s; give it an exact version in required_providers, or add a .terraform.lock.hcl", provider)
			}
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// readModule returns the module, or says in check why not.
func (r *run) readModule(check *Check, name string) *importer.Module {
	sourceName, dir, _ := strings.Cut(name, "/")
	source, ok := r.Modules.Find(sourceName)
	if !ok {
		check.Status = Skipped
		check.note("its source is not at hand; give it with --modules %s=DIR", sourceName)
		return nil
	}
	fsys, err := fs.Sub(source.FS, path.Clean(dir))
	if err != nil {
		check.fail("%q is not a path inside its source", dir)
		return nil
	}
	m, err := importer.ReadModuleFS(fsys, filepath.Join(source.Location, dir))
	if errors.Is(err, fs.ErrNotExist) {
		check.fail("%s has no folder %s", source.Location, dir)
	} else if err != nil {
		check.fail("%v", err)
	}
	return m
}

func (r *run) checkVariables(check *Check, m *importer.Module, c call) {
	set, declared := c.variables(), map[string]bool{}
	for _, v := range m.Variables {
		declared[v.Name] = true
		if v.Required && !slices.Contains(set, v.Name) {
			check.fail("%s: %s does not set the required variable %q", v.Place(), c.caller, v.Name)
		}
		if _, plain := c.known[v.Name]; plain && v.Sensitive {
			check.fail("%s: type %s puts the sensitive variable %q in a Terraform object; mark its parameter @sensitive(), and give it no default", v.Place(), c.typeName, v.Name)
		}
	}
	for _, name := range set {
		if !declared[name] {
			check.fail("type %s sets the variable %q, which the module does not declare", c.typeName, name)
		}
	}
	t, ok := r.types[c.typeName]
	if !ok {
		return
	}
	for _, name := range t.Params.FieldNames() {
		if variable := t.Params.Fields[name].Var; variable != "" && !declared[variable] {
			check.fail("type %s sets the variable %q, which the module does not declare", c.typeName, variable)
		}
	}
}

func checkOutputs(check *Check, m *importer.Module, c call) {
	for _, name := range slices.Sorted(maps.Keys(c.outputs)) {
		o := c.outputs[name]
		switch i := slices.IndexFunc(m.Outputs, func(other importer.Output) bool { return other.Name == o.Secret.Key }); {
		case i < 0:
			check.fail("type %s reads the output %q, which the module does not have", c.typeName, o.Secret.Key)
		case m.Outputs[i].Sensitive && !o.Sensitive:
			check.fail("%s: type %s would show the sensitive output %q; give outputs.%s sensitive: true", m.Outputs[i].Place(), c.typeName, o.Secret.Key, name)
		}
	}
}
