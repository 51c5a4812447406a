package expand_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/expand"
)

// BenchmarkNewClaim expands a claim of which the catalog has seen no node before.
func BenchmarkNewClaim(b *testing.B) {
	c := newClaim(b, app("port: 80, env: {A: a, P: $(infra.db.password)}, routes: {r: {host: a.example}}, rollout: {canary: [{percent: 50}]}")+
		"workers: {w: {}}, jobs: {m: {when: BeforeRollout}}, "+database)
	g, catalog := NewWithT(b), builtin(b)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		c.Name = fmt.Sprintf("shop-%d", i)
		g.Expect(expand.Claim(catalog, c, "")).NotTo(BeNil())
	}
}
