package catalog

import (
	"fmt"
	"runtime"
	"testing"
	"weak"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
)

// CUE keeps each evaluation reachable from the catalog's value, so memory stays
// flat only if that value is let go.
func TestAWornEvaluatorIsCollected(t *testing.T) {
	g := NewWithT(t)
	c, err := open(library())
	g.Expect(err).NotTo(HaveOccurred())
	first := weak.Make(c.cue.idle[0].root.Context())
	for i := range 50 {
		_, err := c.Expand(claim.Claim{Name: "a", Namespace: "b", Spec: map[string]any{"app": map[string]any{"image": fmt.Sprint("x", i)}}}, "")
		g.Expect(err).NotTo(HaveOccurred())
	}
	runtime.GC()
	g.Expect(first.Value() == nil).To(BeTrue(), "the first evaluator is still reachable")
	runtime.KeepAlive(c)
}
