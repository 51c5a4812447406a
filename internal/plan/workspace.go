package plan

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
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
	if err := copySource(filepath.Join(dir, "source"), r.Sources[source]); err != nil {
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
		if err := writeFile(name, text); err != nil {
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

// copySource copies what Flux would serve of a source: no symbolic link, and no
// working file of Git's or Terraform's. All of it, since modules call one another.
func copySource(to string, from fs.FS) error {
	return fs.WalkDir(from, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && (d.Name() == ".git" || d.Name() == ".terraform" || strings.HasPrefix(d.Name(), "purlin-plan-")):
			return fs.SkipDir
		case !d.Type().IsRegular() || strings.Contains(d.Name(), ".tfstate"):
			return nil
		}
		text, err := fs.ReadFile(from, name)
		if err != nil {
			return err
		}
		return writeFile(filepath.Join(to, name), text)
	})
}

// writeFile makes a file that only its owner can use. A module's scripts must stay executable.
func writeFile(name string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o700)
}

// initialise runs init in a folder. The variables that would add arguments, or put a
// log or working files outside the scratch folder, do not reach the program.
func (r *run) initialise(ctx context.Context, dir string) (*tfexec.Terraform, error) {
	env := map[string]string{}
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	delete(env, "TF_DATA_DIR")
	env["CHECKPOINT_DISABLE"] = "1"
	// A provider is downloaded once a run, and not once a node.
	env["TF_PLUGIN_CACHE_DIR"] = cmp.Or(env["TF_PLUGIN_CACHE_DIR"], filepath.Join(r.scratch, "providers"))
	env["TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE"] = "true"

	tf, err := tfexec.NewTerraform(dir, r.Program)
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Join(r.scratch, "providers"), 0o700), tf.SetEnv(tfexec.CleanEnv(env)))
	}
	if err == nil {
		err = tf.Init(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot initialise: %w", err)
	}
	return tf, nil
}

// plan returns the plan, or the program's errors as diagnostics.
func (w *workspace) plan(ctx context.Context) (*tfjson.Plan, error) {
	var log bytes.Buffer
	if _, err := w.tf.PlanJSON(ctx, &log, w.options...); err != nil {
		if found := readDiagnostics(log.Bytes()); len(found) > 0 {
			err = found
		}
		return nil, fmt.Errorf("cannot plan: %w", err)
	}
	p, err := w.tf.ShowPlanFile(ctx, w.planFile, tfexec.JSONNumber(true))
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	return p, nil
}

// diagnostics are the errors of a plan.
type diagnostics []tfjson.Diagnostic

func readDiagnostics(log []byte) diagnostics {
	var found diagnostics
	for line := range bytes.Lines(log) {
		var message struct{ Diagnostic tfjson.Diagnostic }
		if json.Unmarshal(line, &message) == nil && message.Diagnostic.Severity == tfjson.DiagnosticSeverityError {
			found = append(found, message.Diagnostic)
		}
	}
	return found
}

// Error leaves out each diagnostic's snippet, which quotes the values of expressions.
func (ds diagnostics) Error() string {
	var lines []string
	for _, d := range ds {
		lines = append(lines, place(d)+strings.TrimSuffix(d.Summary+": "+d.Detail, ": "))
	}
	return strings.Join(lines, "\n")
}

func place(d tfjson.Diagnostic) string {
	if d.Range == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", d.Range.Filename, d.Range.Start.Line)
}
