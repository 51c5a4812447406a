//go:build e2e

package modules

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"
	. "github.com/onsi/gomega"
	"github.com/zclconf/go-cty/cty"

	"github.com/purlin-dev/purlin/test/modules/moto"
	"github.com/purlin-dev/purlin/test/tools"
)

func TestLiqoModulesAgreeWithTheProviderSchema(t *testing.T) {
	g := NewWithT(t)
	path, err := tools.Upstream{
		Variable: "PURLIN_LIQO_SCHEMA", Default: "liqo-provider-schema.json",
		Contents: `a file with what "tofu providers schema -json" prints for the provider liqotech/liqo, as CONTRIBUTING.md shows`,
	}.Path()
	g.Expect(err).NotTo(HaveOccurred())
	data, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	var schemas tfjson.ProviderSchemas
	g.Expect(json.Unmarshal(data, &schemas)).To(Succeed())
	provider := schemas.Schemas["registry.terraform.io/liqotech/liqo"]
	g.Expect(provider).NotTo(BeNil())

	cases := map[string]struct{ module, from, to, fault string }{
		"peering":             {module: "peering"},
		"offload":             {module: "offload"},
		"an unknown argument": {"peering", "remote_kubeconfig   =", "kubeconfig =", "liqo_peer.kubeconfig cannot be set"},
		"a missing argument":  {"peering", "remote_kubeconfig   =", "cpu =", "liqo_peer.remote_kubeconfig is required"},
		"an unknown result":   {"peering", "self.peer_status ==", "self.status ==", "liqo_peer has no status"},
		"a wrong nested type": {"offload", "optional(list(string))", "string", "match_expressions.values is string"},
		"a provider setting":  {"offload", "config_path =", "path =", "liqo.kubernetes.path cannot be set"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			files, err := filepath.Glob(filepath.Join(moto.Builtin(tc.module), "*.tf"))
			g.Expect(files, err).NotTo(BeEmpty())
			var source []byte
			for _, file := range files {
				text, err := os.ReadFile(file)
				g.Expect(err).NotTo(HaveOccurred())
				source = append(source, text...)
			}
			file, diags := hclsyntax.ParseConfig([]byte(strings.Replace(string(source), tc.from, tc.to, 1)), tc.module, hcl.InitialPos)
			g.Expect(diags).To(BeEmpty())

			faults := checkModule(g, file.Body.(*hclsyntax.Body), provider)
			if tc.fault == "" {
				g.Expect(faults).To(BeEmpty())
				return
			}
			g.Expect(faults).To(ContainElement(ContainSubstring(tc.fault)))
		})
	}
}

// checkModule lists where a module with one Liqo resource disagrees with the provider.
func checkModule(g Gomega, module *hclsyntax.Body, provider *tfjson.ProviderSchema) []string {
	vars := map[string]cty.Value{}
	for _, b := range module.Blocks {
		if b.Type == "variable" {
			typ, _, diags := typeexpr.TypeConstraintWithDefaults(b.Body.Attributes["type"].Expr)
			g.Expect(diags).To(BeEmpty())
			vars[b.Labels[0]] = cty.UnknownVal(typ.WithoutOptionalAttributesDeep())
		}
	}
	arguments := func(b *hclsyntax.Block) cty.Type {
		types := map[string]cty.Type{}
		for name, a := range b.Body.Attributes {
			value, diags := a.Expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"var": cty.ObjectVal(vars)}})
			g.Expect(diags).To(BeEmpty())
			types[name] = value.Type()
		}
		return cty.Object(types)
	}

	var faults, kinds []string
	for _, b := range module.Blocks {
		switch {
		case b.Type == "provider":
			faults = append(faults, checkObject(b.Labels[0], arguments(b), provider.ConfigSchema.Block.Attributes)...)
		case b.Type == "resource" && b.Labels[0] != "terraform_data":
			kind := b.Labels[0]
			kinds = append(kinds, kind)
			g.Expect(provider.ResourceSchemas).To(HaveKey(kind))
			schema := provider.ResourceSchemas[kind].Block.Attributes
			faults = append(faults, checkObject(kind, arguments(b), schema)...)
			faults = append(faults, checkReferences(b.Body, "self", kind, schema)...)
			faults = append(faults, checkReferences(module, kind, kind, schema)...)
		}
	}
	g.Expect(kinds).To(HaveLen(1))
	return faults
}

func checkObject(path string, given cty.Type, schema map[string]*tfjson.SchemaAttribute) []string {
	if !given.IsObjectType() {
		return []string{fmt.Sprintf("%s is %s, not an object", path, given.FriendlyName())}
	}
	var faults []string
	for name, a := range schema {
		if a.Required && !given.HasAttribute(name) {
			faults = append(faults, path+"."+name+" is required")
		}
	}
	for name, typ := range given.AttributeTypes() {
		a, path := schema[name], path+"."+name
		switch {
		case a == nil || !a.Required && !a.Optional:
			faults = append(faults, path+" cannot be set")
		case a.AttributeNestedType == nil && typ.Equals(a.AttributeType):
		case a.AttributeNestedType == nil || typ.IsListType() != (a.AttributeNestedType.NestingMode == tfjson.SchemaNestingModeList):
			faults = append(faults, fmt.Sprintf("%s is %s, which is the wrong type", path, typ.FriendlyName()))
		case typ.IsListType():
			faults = append(faults, checkObject(path, typ.ElementType(), a.AttributeNestedType.Attributes)...)
		default:
			faults = append(faults, checkObject(path, typ, a.AttributeNestedType.Attributes)...)
		}
	}
	return faults
}

// checkReferences checks each self.ATTRIBUTE or each KIND.NAME.ATTRIBUTE, as root says.
func checkReferences(body *hclsyntax.Body, root, kind string, schema map[string]*tfjson.SchemaAttribute) []string {
	var faults []string
	_ = hclsyntax.VisitAll(body, func(n hclsyntax.Node) hcl.Diagnostics {
		ref, ok := n.(*hclsyntax.ScopeTraversalExpr)
		if !ok || ref.Traversal.RootName() != root || root == kind && len(ref.Traversal) < 3 {
			return nil
		}
		if last, ok := ref.Traversal[len(ref.Traversal)-1].(hcl.TraverseAttr); ok && schema[last.Name] == nil {
			faults = append(faults, kind+" has no "+last.Name)
		}
		return nil
	})
	return faults
}
