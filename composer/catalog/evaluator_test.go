package catalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
)

// CUE can keep each evaluation reachable from the catalog's value, so memory stays
// flat only if that value is let go.
func TestAWornEvaluatorIsCollected(t *testing.T) {
	g := NewWithT(t)
	c, err := catalog.Fresh()
	g.Expect(err).NotTo(HaveOccurred())
	first := c.WearOut()
	for i := range 5 {
		_, err := expand.Claim(c, claim.Claim{Name: "a", Namespace: "b", Spec: map[string]any{"app": map[string]any{"image": "x", "args": []any{fmt.Sprint(i)}}}}, "")
		g.Expect(err).NotTo(HaveOccurred())
	}
	runtime.GC()
	g.Expect(first.Value() == nil).To(BeTrue(), "the first evaluator is still reachable")
	runtime.KeepAlive(c)
}

func TestTheBuiltinCatalogKeepsNoEvaluation(t *testing.T) {
	g := NewWithT(t)
	c, err := catalog.Fresh()
	g.Expect(err).NotTo(HaveOccurred())
	paths, _ := filepath.Glob("../../examples/*/claim.yaml")
	g.Expect(paths).NotTo(BeEmpty())
	heapAfter := func(rounds int, path string) int64 {
		text, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		var o map[string]any
		g.Expect(yaml.Unmarshal(text, &o)).To(Succeed())
		for range rounds {
			g.Expect(expand.Claim(c, claim.FromObject(o), "")).NotTo(BeNil())
			c.Forget()
		}
		var m runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	for _, path := range paths {
		if _, err := os.Stat(filepath.Join(path, "../catalog")); err == nil {
			continue // Its types are its own.
		}
		before := heapAfter(1, path)
		g.Expect(heapAfter(4, path)-before).To(BeNumerically("<", 512<<10), path)
	}
}
