package importer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// VariablesOnly returns the files of a module that has this one's variables and nothing else. It needs no provider and
// no network, so Terraform itself can check values against their types and validations.
//
// A validation that reads anything but variables is left out, as are all those in JSON files.
func (m *Module) VariablesOnly() (map[string][]byte, error) {
	files := map[string][]byte{}
	for path, source := range m.sources {
		keep := nativeVariables
		if strings.HasSuffix(path, ".json") {
			keep = jsonVariables
		}
		text, err := keep(source)
		if err != nil {
			return nil, fmt.Errorf("cannot read the variables of %s: %w", path, err)
		}
		files[modules.PortableName(filepath.Base(path))] = text
	}
	return files, nil
}

func nativeVariables(source []byte) ([]byte, error) {
	file, diags := hclsyntax.ParseConfig(source, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diagnosticError(diags)
	}
	var out bytes.Buffer
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		if block.Type != "variable" {
			continue
		}
		from := block.Range().Start.Byte
		for _, validation := range block.Body.Blocks {
			if !standsAlone(validation) {
				out.Write(source[from:validation.Range().Start.Byte])
				from = validation.Range().End.Byte
			}
		}
		out.Write(source[from:block.Range().End.Byte])
		out.WriteByte('\n')
	}
	return out.Bytes(), nil
}

func standsAlone(validation *hclsyntax.Block) bool {
	alone := true
	for _, attribute := range validation.Body.Attributes {
		alone = alone && !slices.ContainsFunc(attribute.Expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() != "var" })
		_ = hclsyntax.VisitAll(attribute.Expr, func(n hclsyntax.Node) hcl.Diagnostics {
			if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && readsOutside(call.Name) {
				alone = false
			}
			return nil
		})
	}
	return alone
}

// readsOutside reports whether a function needs a provider or the module's files.
func readsOutside(function string) bool {
	return strings.HasPrefix(function, "provider::") || strings.Contains(function, "file")
}

func jsonVariables(source []byte) ([]byte, error) {
	file, diags := hcljson.Parse(source, "")
	if diags.HasErrors() {
		return nil, diagnosticError(diags)
	}
	content, _, diags := file.Body.PartialContent(fileSchema)
	if diags.HasErrors() {
		return nil, diagnosticError(diags)
	}
	variables := map[string]map[string]json.RawMessage{}
	for _, block := range content.Blocks.OfType("variable") {
		body, _, diags := block.Body.PartialContent(declarationSchema)
		if diags.HasErrors() {
			return nil, diagnosticError(diags)
		}
		attributes := map[string]json.RawMessage{}
		for name, attribute := range body.Attributes {
			attributes[name] = attribute.Expr.Range().SliceBytes(source)
		}
		variables[block.Labels[0]] = attributes
	}
	if len(variables) == 0 {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string]any{"variable": variables})
}
