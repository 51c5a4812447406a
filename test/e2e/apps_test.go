//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
	"github.com/purlin-dev/purlin/test/scenario"
)

// TestWellKnownAppsAreAdmitted sends the API server the objects and the pods of seven apps, in each built-in environment.
func TestWellKnownAppsAreAdmitted(t *testing.T) {
	n := newTenant(t, "apps")
	cat, err := catalog.Builtin()
	n.Expect(err).NotTo(HaveOccurred())
	for _, path := range []string{
		"examples/boutique", "examples/immich", "examples/keycloak", "test/e2e/testdata/apps/forgejo.yaml",
		"test/e2e/testdata/apps/n8n.yaml", "test/e2e/testdata/apps/plausible.yaml", "test/e2e/testdata/apps/vllm.yaml",
	} {
		for _, environment := range cat.Environments() {
			read, err := claimfile.Reader{Catalog: cat, Environment: environment}.Read(scenario.Path(path))
			n.Expect(err).NotTo(HaveOccurred())
			n.Expect(read.Problems).To(BeEmpty())
			objects := everyObject(read.Claims[0].Graph)
			n.Expect(objects).NotTo(BeEmpty())
			for _, o := range objects {
				n.Expect(admit(n, o)).To(Succeed(), "%s in %s", path, environment)
			}
			t.Logf("%s in %s: %d objects", filepath.Base(path), environment, len(objects))
		}
	}
}
