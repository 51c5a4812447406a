package controlplane

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestStandInCRDsAreUsedOnlyWhenAskedFor(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	t.Setenv("PURLIN_CRDS", dir)
	wayOut := MatchError(ContainSubstring("set PURLIN_CRDS to a folder with"))

	g.Expect(Config{}.crdFiles(terraformCRDs)).Error().To(wayOut)
	g.Expect(Config{}.crdFiles(liqoCRDs)).Error().To(wayOut)
	for _, crds := range [][]string{terraformCRDs, liqoCRDs} {
		files, err := Config{StandInCRDs: true}.crdFiles(crds)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(decodeFiles(files...)).To(HaveLen(len(crds)))
	}

	terraform := filepath.Join(dir, "infra.contrib.fluxcd.io_terraforms.yaml")
	g.Expect(os.WriteFile(terraform, nil, 0o600)).To(Succeed())
	g.Expect(Config{}.crdFiles(terraformCRDs)).To(ConsistOf(terraform))

	g.Expect(os.WriteFile(filepath.Join(dir, liqoCRDs[0]), nil, 0o600)).To(Succeed())
	g.Expect(Config{}.crdFiles(liqoCRDs)).Error().To(MatchError(ContainSubstring(liqoCRDs[1])))
}
