package composer_test

import (
	"testing"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
)

// BenchmarkSettled is the call that a claim makes once a minute for most of its life.
func BenchmarkSettled(b *testing.B) {
	for name, spec := range map[string]string{
		"Hello":      hello("web:1", plain),
		"Database":   "app: {image: x, env: {H: $(infra.db.host), P: $(infra.db.password)}}, infra: {" + database + "}",
		"Everything": everything,
	} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b)
			w.AddPeer("peer", "AllowList")
			w.Expect(w.apply(spec)).To(beIn(claim.Ready))
			req := w.reconcile().Request
			b.ReportAllocs()
			for b.Loop() {
				composer.Advance(req)
			}
		})
	}
}
