package docs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheAddOnsInTheManualWorkTogether(t *testing.T) {
	g, dir := NewWithT(t), workspace(t)
	const start = `package catalog
import "purlin.dev/std"
std.#Catalog
workloads: std.workloads
environments: prod: namespaces: ["*"]
`
	text := start + strings.Join(blocks("cue", read(t, filepath.Join(root, "docs/add-ons.md"))), "")
	g.Expect(os.Mkdir(filepath.Join(dir, "platform"), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "platform", "catalog.cue"), []byte(text), 0o600)).To(Succeed())
	for command, shown := range map[string][]string{
		"purlin render examples/store --catalog platform":   {"kind: NetworkPolicy", "kind: VerticalPodAutoscaler", "name: log-shipper", "priorityClassName: batch"},
		"purlin simulate examples/store --catalog platform": {"addOns"},
		"purlin graph examples/store --catalog platform":    {"addOns"},
		"purlin catalog docs platform --out pages && cat pages/environments.md": {
			"| `logs` | Ships the files", "| `network` | Each workload takes connections only",
		},
	} {
		out, err := shell(dir, command, "")
		g.Expect(err).NotTo(HaveOccurred(), "%s\n%s", command, out)
		for _, piece := range shown {
			g.Expect(out).To(ContainSubstring(piece), command)
		}
	}
}
