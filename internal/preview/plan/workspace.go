package plan

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/tofu"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// A workspace is a scratch copy of a module, ready to plan.
type workspace struct {
	tf       *tfexec.Terraform
	module   *module
	planFile string
	options  []tfexec.PlanOption
}

// prepare lays out a module as tofu-controller's runner does, but for its backend.
func (r *run) prepare(ctx context.Context, dir, namespace string, j job, st state) (*workspace, error) {
	source, path := moduleOf(j.spec)
	if err := copySource(filepath.Join(dir, "source"), r.Sources[source], j.spec.Text("sourceRef", "kind")); err != nil {
		return nil, fmt.Errorf("cannot copy the source %q: %w", source, err)
	}
	root := filepath.Join(dir, "source", path)
	m, err := readModule(root)
	if err != nil {
		return nil, fmt.Errorf("cannot read its module: %w", err)
	}
	vars, err := m.makeUnknown(j.vars, r.marker)
	if err != nil {
		return nil, fmt.Errorf("cannot pass unknown values to its module: %w", err)
	}

	statePath := filepath.Join(dir, "terraform.tfstate")
	files := map[string][]byte{
		// Override files are read in the order of their names, and the last backend wins.
		filepath.Join(root, "~purlin_override.tf.json"):   marshal(object{"terraform": object{"backend": object{"local": object{"path": statePath}}}}),
		filepath.Join(root, "generated.auto.tfvars.json"): marshal(vars),
	}
	if len(st.text) > 0 {
		files[statePath] = st.text
	}
	for _, f := range j.spec.List("fileMappings") {
		name, key := f.Text("secretRef", "name"), f.Text("secretRef", "key")
		secret, err := r.secret(ctx, namespace, name)
		if err != nil {
			return nil, err
		}
		text, ok := secret.SecretValue(key)
		if !ok {
			return nil, fmt.Errorf("its module needs the key %q of Secret %s/%s, which does not exist", key, namespace, name)
		}
		r.secrets.Add(text)
		files[filepath.Join(root, filepath.Clean("/"+f.Text("path")))] = []byte(text)
	}
	for name, text := range files {
		if err := tofu.WriteFile(name, text); err != nil {
			return nil, err
		}
	}

	w := &workspace{module: m, planFile: filepath.Join(dir, "plan")}
	w.options = []tfexec.PlanOption{tfexec.Out(w.planFile), tfexec.Lock(false)}
	targets, _ := j.spec.Get("targets").([]any)
	for _, target := range targets {
		w.options = append(w.options, tfexec.Target(fmt.Sprint(target)))
	}
	w.tf, err = r.initialise(ctx, root)
	return w, err
}

type object = map[string]any

// copySource copies all that Flux would serve of a source, since modules call one another.
func copySource(to string, from fs.FS, kind string) error {
	files, err := modules.Served(from, kind == "OCIRepository")
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := tofu.WriteFile(filepath.Join(to, f.Path), f.Content); err != nil {
			return err
		}
	}
	return nil
}

// initialise runs init in a folder. A provider is downloaded once a run, and not once a node.
func (r *run) initialise(ctx context.Context, dir string) (*tfexec.Terraform, error) {
	const cacheVariable = "TF_PLUGIN_CACHE_DIR="
	cache := filepath.Join(r.scratch, "providers")
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make a scratch folder: %w", err)
	}
	// The user's own cache comes later and so counts, unless it is empty.
	own := slices.DeleteFunc(slices.Clone(r.Env), func(entry string) bool { return entry == cacheVariable })
	env := slices.Concat([]string{cacheVariable + cache}, own, []string{"TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE=true"})
	return tofu.Init(ctx, r.Program, dir, env)
}

// plan returns the plan, or the program's errors as tofu.Diagnostics.
func (w *workspace) plan(ctx context.Context) (*tfplan.Plan, error) {
	if err := tofu.Plan(ctx, w.tf, w.options...); err != nil {
		return nil, fmt.Errorf("cannot plan: %w", err)
	}
	p, err := w.tf.ShowPlanFile(ctx, w.planFile, tfexec.JSONNumber(true))
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	return tfplan.From(p)
}
