//go:build e2e

package fleet

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/tools"
)

// TestImages builds an overlay with the kustomize in kubectl, and vets the result against the example's catalog.
func TestImages(t *testing.T) {
	t.Parallel()
	const (
		paths   = "components/claim-images/paths.yaml"
		mail    = "    mail:\n"
		indexer = "    indexer: {image: registry.example.com/shop-mail}\n" + mail
	)
	for name, c := range map[string]struct {
		workers, path string
		// missed is the field that is left without a tag.
		missed string
	}{
		"every image of the example": {workers: mail},
		"a worker that is listed":    {workers: indexer, path: "spec/workers/indexer/image"},
		"a worker that is not":       {workers: indexer, missed: "spec.workers.indexer.image"},
		"a sidecar that is not":      {workers: mail + "      sidecars: {log: {image: registry.example.com/shop}}\n", missed: "spec.workers.mail.sidecars.log.image"},
		"a path passes no map":       {workers: indexer, path: "spec/workers/image", missed: "spec.workers.indexer.image"},
		"nor takes one for a list":   {workers: indexer, path: "spec/workers[]/image", missed: "spec.workers.indexer.image"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			kubectl, err := tools.Path(t.Context(), "kubectl")
			g.Expect(err).NotTo(HaveOccurred())
			r := &repository{dir: t.TempDir()}
			g.Expect(os.CopyFS(r.dir, os.DirFS(scenario.Path("examples/fleet")))).To(Succeed())
			r.replace(g, "apps/shop/base/claim.yaml", mail, c.workers)
			r.replace(g, "apps/shop/base/claim.yaml", "    port: 8080\n", "    port: 8080\n    sidecars: {proxy: {image: registry.example.com/shop}}\n")
			r.write(g, paths, r.read(g, paths)+"  - {kind: AppWithInfra, path: spec/app/sidecars/proxy/image}\n")
			if c.path != "" {
				r.write(g, paths, r.read(g, paths)+"  - {kind: AppWithInfra, path: \""+c.path+"\"}\n")
			}

			vet := exec.Command(binary, "vet", "-", "--catalog", filepath.Join(r.dir, "catalog"))
			vet.Stdin = strings.NewReader(r.run(g, kubectl, "kustomize", "apps/shop/dev"))
			out, err := vet.CombinedOutput()
			if c.missed == "" {
				g.Expect(err).NotTo(HaveOccurred(), "%s", out)
				return
			}
			g.Expect(string(out)).To(ContainSubstring(c.missed + ": the image has no tag"))
		})
	}
}
