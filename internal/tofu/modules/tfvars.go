package modules

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// refuseSecrets checks that a variable file sets none of the sensitive variables of the module beside it.
// HCL's errors can quote a value, so only their place is passed on.
func refuseSecrets(fsys fs.FS, f File) error {
	sensitive, err := sensitiveVariables(fsys, path.Dir(f.Path))
	if err != nil || len(sensitive) == 0 {
		return err
	}
	body, diags := parse(f.Path, f.Content)
	var set hcl.Attributes
	if !diags.HasErrors() {
		set, diags = body.JustAttributes()
	}
	if diags.HasErrors() {
		return fmt.Errorf("%s: is no valid file of variables, so it may set a sensitive one; correct it or remove it", placeOf(f.Path, diags))
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if value, diags := set[name].Expr.Value(nil); sensitive[name] && (diags.HasErrors() || !value.IsNull()) {
			return fmt.Errorf("%s:%d: sets the sensitive variable %s, and would be published; remove that line, and wire the value through inputs or give it to the runner as TF_VAR_%[3]s",
				f.Path, set[name].Range.Start.Line, name)
		}
	}
	return nil
}

var (
	variableBlocks     = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "variable", LabelNames: []string{"name"}}}}
	sensitiveAttribute = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "sensitive"}, {Name: "ephemeral"}}}
)

// sensitiveVariables returns those that any file of a module marks sensitive or ephemeral.
func sensitiveVariables(fsys fs.FS, dir string) (map[string]bool, error) {
	module, err := fs.Sub(fsys, dir)
	if err != nil {
		return nil, err
	}
	files, err := ConfigFiles(module)
	if err != nil {
		return nil, err
	}
	sensitive := map[string]bool{}
	for _, f := range files {
		text, err := fs.ReadFile(module, f.Name)
		if err != nil {
			return nil, err
		}
		body, diags := parse(path.Join(dir, f.Name), text)
		if diags.HasErrors() {
			return nil, fmt.Errorf("cannot tell which variables are sensitive: %w", diags)
		}
		content, _, _ := body.PartialContent(variableBlocks) // Terraform reports a bad block.
		for _, block := range content.Blocks {
			marks, _, _ := block.Body.PartialContent(sensitiveAttribute)
			for _, mark := range marks.Attributes {
				if !isFalse(mark.Expr) {
					sensitive[block.Labels[0]] = true
				}
			}
		}
	}
	return sensitive, nil
}

func isFalse(x hcl.Expression) bool {
	v, _ := x.Value(nil) // What cannot be evaluated is unknown.
	v, err := convert.Convert(v, cty.Bool)
	return err == nil && (v.IsNull() || v.RawEquals(cty.False))
}

func parse(name string, text []byte) (hcl.Body, hcl.Diagnostics) {
	read := hclparse.NewParser().ParseHCL
	if strings.HasSuffix(name, ".json") {
		read = hclparse.NewParser().ParseJSON
	}
	file, diags := read(text, name)
	if diags.HasErrors() {
		return nil, diags
	}
	return file.Body, nil
}

func placeOf(name string, diags hcl.Diagnostics) string {
	if at := diags[0].Subject; at != nil {
		return fmt.Sprintf("%s:%d", name, at.Start.Line)
	}
	return name
}
