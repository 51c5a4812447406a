package standin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/standin"
	"github.com/purlin-dev/purlin/test/tools"
)

func TestModulesHaveTheBuiltInInterface(t *testing.T) {
	for _, module := range []string{"bucket", "queue", "network", "postgres", "redis", "identity", "peering"} {
		t.Run(module, func(t *testing.T) {
			g := NewWithT(t)
			builtIn := interfaceOf(g, filepath.Join(tools.Root(), "schemas", "modules", module))
			g.Expect(builtIn).NotTo(BeEmpty())
			g.Expect(interfaceOf(g, filepath.Join(standin.Modules(), module))).To(ConsistOf(builtIn))
		})
	}
}

// interfaceOf describes each variable and output of a module in a line, with all that a caller can tell of it.
func interfaceOf(g *WithT, dir string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, "*.tf"))
	g.Expect(err).NotTo(HaveOccurred())
	var lines []string
	for _, path := range paths {
		source, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		file, diagnostics := hclsyntax.ParseConfig(source, path, hcl.InitialPos)
		g.Expect(diagnostics).To(BeEmpty())
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			if block.Type != "variable" && block.Type != "output" {
				continue
			}
			line := block.Type + " " + block.Labels[0]
			for _, name := range []string{"type", "default", "sensitive"} {
				if attribute, ok := block.Body.Attributes[name]; ok {
					line += " " + name + "=" + layout.Replace(string(attribute.Expr.Range().SliceBytes(source)))
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

var layout = strings.NewReplacer(" ", "", "\n", "", ",", "")
