package catalogtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/purlin-dev/purlin/internal/authoring/importer"
	"github.com/purlin-dev/purlin/internal/tofu"
)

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
		err := tofu.Plan(ctx, tf)
		refusals, ok := errors.AsType[tofu.Diagnostics](err)
		if err != nil && !ok {
			return err
		}
		for _, d := range refusals {
			variable, why := refusal(d)
			if i := slices.IndexFunc(m.Variables, func(v importer.Variable) bool { return v.Name == variable }); i >= 0 {
				check.fail("%s: %s: %s: %s", m.Variables[i].Place(), c.caller, variable, why)
			} else {
				check.fail("%s: %s", c.caller, why)
			}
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
		tofu.WriteFile(filepath.Join(dir, "module", "main.tf"), nil),
		tofu.WriteFile(filepath.Join(dir, "main.tf"), []byte(rootModule(call{}))),
	)
	if err != nil {
		return nil, err
	}
	// A version manager's shim needs the user's environment. Terraform's own settings would only get in the way.
	tf, err := tofu.Init(ctx, program, dir, slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TF_") }))
	if err != nil {
		return nil, err
	}
	// The variables come after init, so that a bad declaration fails the plan, which says where it is.
	return tf, writeFiles(filepath.Join(dir, "module"), variables)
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

// subjectOf finds the variable in a line of the call or, where the default is at fault, of its declaration.
var subjectOf = regexp.MustCompile(`^\s*(?:variable\s+)?"?([\w-]+)(?s:.*)`)

// refusal returns the variable that an error is about, and the error on one line.
func refusal(d tfjson.Diagnostic) (variable, why string) {
	// The place that it names is in the temporary copy.
	detail, _, _ := strings.Cut(d.Detail, "This was checked by the validation rule")
	if s := d.Snippet; s != nil && s.Context != nil && strings.HasPrefix(*s.Context, "variable ") {
		variable = subjectOf.ReplaceAllString(*s.Context, "$1")
	} else if s != nil {
		variable = subjectOf.ReplaceAllString(s.Code, "$1")
	}
	if subject, rest, ok := strings.Cut(detail, " declared at "); ok {
		variable = subject[strings.LastIndex(subject, ".")+1:]
		_, detail, _ = strings.Cut(rest, ": ")
	}
	return variable, strings.Join(strings.Fields(d.Summary+": "+detail), " ")
}

func writeFiles(dir string, files map[string][]byte) error {
	for name, text := range files {
		if err := tofu.WriteFile(filepath.Join(dir, name), text); err != nil {
			return err
		}
	}
	return nil
}
