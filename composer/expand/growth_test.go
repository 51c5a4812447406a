package expand_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unicode"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/expand"
)

func repeated(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1)
	}
	return b.String()
}

// growing holds specs with n of something.
var growing = map[string]func(n int) string{
	"files": func(n int) string { return app("files: {" + repeated(n, "/f%d: x, ") + "}") },
	"ports": func(n int) string { return app("ports: {" + repeated(n, "p%d: {port: %[1]d}, ") + "}") },
	"volumes": func(n int) string {
		return app("volumes: {" + repeated(n, "v%d: {mountPath: /v%[1]d, emptyDir: {}}, ") + "}")
	},
	"escapes":   func(n int) string { return app(`env: {A: "` + strings.Repeat("$$(a.b)", 8*n) + `"}`) },
	"variables": func(n int) string { return app(`env: {A: "` + strings.Repeat("$$(A)$(B)", 8*n) + `"}`) },
	"constants": func(n int) string { return app(`env: {A: "` + strings.Repeat("$(claim.name)", 8*n) + `"}`) },
}

// Work is counted as the bytes that it allocates.
func TestWorkGrowsWithTheClaim(t *testing.T) {
	for name, spec := range growing {
		t.Run(name, func(t *testing.T) {
			g, c := NewWithT(t), builtin(t)
			work := func(n int) uint64 {
				var before, after runtime.MemStats
				cl := newClaim(t, spec(n))
				cl.Name = fmt.Sprintf("shop-%x", rand.Uint32()) // The catalog remembers what it has evaluated.
				runtime.ReadMemStats(&before)
				g.Expect(expand.Claim(c, cl, "")).NotTo(BeNil())
				runtime.ReadMemStats(&after)
				return after.TotalAlloc - before.TotalAlloc
			}
			g.Expect(work(500)).To(BeNumerically("<", 8*work(100)))
		})
	}
}

func BenchmarkGrowth(b *testing.B) {
	for name, spec := range growing {
		for _, n := range []int{100, 500} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				g, c, cl := NewWithT(b), builtin(b), newClaim(b, spec(n))
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					cl.Name = fmt.Sprintf("shop-%d", i)
					g.Expect(expand.Claim(c, cl, "")).NotTo(BeNil())
				}
			})
		}
	}
}

func TestAnyCharacterPassesThroughTheCatalog(t *testing.T) {
	var odd strings.Builder
	for r := range rune(0x10200) {
		if r < 0x400 || unicode.In(r, unicode.Cf, unicode.Z, unicode.Noncharacter_Code_Point) || r == unicode.ReplacementChar {
			odd.WriteRune(r)
		}
	}
	for _, text := range []string{"\ufeffx", "e\u0301", odd.String()} {
		g, cl := NewWithT(t), newClaim(t, app(`files: {/f: ""}`)+"infra: {m: {module: {source: modules, path: m, variables: {}}}}")
		cl.Spec["app"].(map[string]any)["files"] = map[string]any{"/f": text}
		cl.Spec["infra"].(map[string]any)["m"].(map[string]any)["module"].(map[string]any)["variables"] = map[string]any{"v": text}
		expanded, err := expand.Claim(builtin(t), cl, "")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(rendered(expanded, "app", "ConfigMap")["data"]).To(ConsistOf(text))
		g.Expect(variables(rendered(expanded, "infra.m", "Terraform"))).To(HaveKeyWithValue("v", text))
	}
}
