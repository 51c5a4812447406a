package importer

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

const lockFile = ".terraform.lock.hcl"

var exactVersion = regexp.MustCompile(`(^|,)\s*=?\s*v?\d[-\w.+]*\s*(,|$)`)

// A requirement says which provider a local name stands for. Either part may be empty.
type requirement struct{ source, version string }

// providers holds those that a module declares, or that its blocks imply, by local name.
type providers map[string]requirement

// read adds a file's providers. What is malformed is left for Terraform to report.
func (p providers) read(file hcl.Body) {
	for _, settings := range blocks(file, "terraform") {
		for _, required := range blocks(settings.Body, "required_providers") {
			attributes, _ := required.Body.JustAttributes()
			for name, attribute := range attributes {
				p[name] = readRequirement(attribute.Expr)
			}
		}
	}
	for _, block := range slices.Concat(blocks(file, "resource", "type", "name"), blocks(file, "data", "type", "name"), blocks(file, "provider", "name")) {
		name, _, _ := strings.Cut(block.Labels[0], "_")
		content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "provider"}}})
		if chosen := content.Attributes["provider"]; chosen != nil {
			if traversal, diags := hcl.AbsTraversalForExpr(chosen.Expr); !diags.HasErrors() {
				name = traversal.RootName()
			}
		}
		if _, known := p[name]; !known && name != "terraform" { // That one is built in.
			p[name] = requirement{}
		}
	}
}

// readRequirement reads an object, or the older form, which is only a version.
func readRequirement(expr hcl.Expression) requirement {
	pairs, _ := hcl.ExprMap(expr)
	fields := map[string]string{"version": constantText(expr)}
	for _, pair := range pairs {
		fields[constantText(pair.Key)] = constantText(pair.Value)
	}
	return requirement{source: fields["source"], version: fields["version"]}
}

// floating returns the local names whose version nothing fixes.
func (p providers) floating(fsys fs.FS, dir string) ([]string, error) {
	source, err := fs.ReadFile(fsys, lockFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	lock, err := parseFile(source, filepath.Join(dir, lockFile))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p)), func(name string) bool {
		address := p[name].source
		if address == "" {
			address = "hashicorp/" + name
		}
		return exactVersion.MatchString(p[name].version) || slices.ContainsFunc(blocks(lock, "provider", "address"), func(entry *hcl.Block) bool {
			return strings.HasSuffix("/"+entry.Labels[0], "/"+strings.ToLower(address))
		})
	}), nil
}

func blocks(body hcl.Body, kind string, labels ...string) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: kind, LabelNames: labels}}})
	return content.Blocks
}

// constantText returns "" for any expression but a constant string.
func constantText(expr hcl.Expression) string {
	v, diags := expr.Value(nil)
	if diags.HasErrors() || v.IsNull() || v.Type() != cty.String {
		return ""
	}
	return v.AsString()
}
