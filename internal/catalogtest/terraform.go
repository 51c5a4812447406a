package catalogtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/purlin-dev/purlin/internal/importer"
)

// FindTerraform returns the path of tofu, or else of terraform, or "" if neither is on PATH.
func FindTerraform() string {
	for _, name := range []string{"tofu", "terraform"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// checkValues has Terraform plan each call against the module's variables alone. That applies their types and
// validations, which CUE holds only in part, and needs no provider.
func checkValues(ctx context.Context, check *Check, program string, m *importer.Module, calls []call) error {
	dir, err := os.MkdirTemp("", "purlin-catalog-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tf, err := prepare(ctx, dir, program, m)
	if err != nil {
		return err
	}
	planned := map[string]bool{}
	for _, c := range calls {
		root, values := rootModule(c), compact(c.known)
		if planned[root+values] {
			continue
		}
		planned[root+values] = true
		if err := writeFiles(dir, map[string][]byte{"main.tf": []byte(root), "values.json": []byte(values)}); err != nil {
			return err
		}
		var log bytes.Buffer
		if _, err = tf.PlanJSON(ctx, &log); err == nil {
			continue
		}
		refusals := diagnostics(&log)
		if len(refusals) == 0 {
			return err
		}
		for _, why := range refusals {
			check.fail("%s: %s", c.caller, why)
		}
	}
	return nil
}

func prepare(ctx context.Context, dir, program string, m *importer.Module) (*tfexec.Terraform, error) {
	variables, err := m.VariablesOnly()
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		writeFiles(filepath.Join(dir, "module"), variables),
		writeFiles(dir, map[string][]byte{"main.tf": []byte(rootModule(call{}))}),
	)
	if err != nil {
		return nil, err
	}
	tf, err := tfexec.NewTerraform(dir, program)
	if err != nil {
		return nil, err
	}
	// A version manager's shim needs the user's environment. Terraform's own settings would only get in the way.
	env := map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); !strings.HasPrefix(name, "TF_") {
			env[name] = value
		}
	}
	env["CHECKPOINT_DISABLE"] = "1"
	if err := tf.SetEnv(env); err != nil {
		return nil, err
	}
	return tf, tf.Init(ctx)
}

// rootModule calls the module. Values come from a file, so that no text in them is read as a template. An id is
// unknown until an apply, which makes it the stand-in for a wired value.
func rootModule(c call) string {
	var b strings.Builder
	b.WriteString("resource \"terraform_data\" \"wired\" {}\n\nmodule \"type\" {\n  source = \"./module\"\n")
	for _, name := range c.variables() {
		value := fmt.Sprintf("jsondecode(file(\"values.json\"))[%q]", name)
		if _, known := c.known[name]; !known {
			value = "terraform_data.wired.id"
		}
		if slices.Contains(c.wired, name) {
			value = "jsondecode(terraform_data.wired.id)"
		}
		fmt.Fprintf(&b, "  %s = %s\n", name, value)
	}
	return b.String() + "}\n"
}

// diagnostics returns the errors in Terraform's JSON log, one line each.
func diagnostics(log *bytes.Buffer) []string {
	var all []string
	for decoder := json.NewDecoder(log); ; {
		var line struct {
			Diagnostic struct {
				Severity, Summary, Detail string
				Snippet                   struct{ Code string }
			}
		}
		if decoder.Decode(&line) != nil {
			return all
		}
		d := line.Diagnostic
		if d.Severity != "error" {
			continue
		}
		// The place that it names is in the temporary copy.
		detail, _, _ := strings.Cut(d.Detail, "This was checked by the validation rule")
		if _, why, ok := strings.Cut(detail, " declared at "); ok {
			_, detail, _ = strings.Cut(why, ": ")
		}
		variable, _, _ := strings.Cut(d.Snippet.Code, " = ")
		all = append(all, strings.Join(strings.Fields(variable+": "+d.Summary+": "+detail), " "))
	}
}

func writeFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}
