package docs_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/docs/page"
)

// catalogOf returns a workspace with a new catalog, platform, and the files that a page has its reader save.
func catalogOf(t *testing.T, name string) string {
	g, dir := NewWithT(t), workspace(t)
	out, err := shell(dir, "purlin catalog init platform", "")
	g.Expect(err).NotTo(HaveOccurred(), out)
	for _, block := range page.Blocks(read(t, filepath.Join(root, "docs", name))) {
		g.Expect(block.Save(dir)).To(Succeed())
	}
	return dir
}

func TestTheAddOnsInTheManualWorkTogether(t *testing.T) {
	g, dir := NewWithT(t), catalogOf(t, "add-ons.md")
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
