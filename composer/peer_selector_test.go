package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
)

// Liqo does nothing with an offloading that has no selector.
func TestAnOffloadingAlwaysHasASelector(t *testing.T) {
	cases := map[string]struct {
		offloading string
		oldLibrary bool
		terms      int
	}{
		"Absent":     {offloading: "{}"},
		"Empty":      {offloading: "{clusterSelector: {}}"},
		"OldLibrary": {offloading: "{}", oldLibrary: true},
		"Given":      {offloading: "{clusterSelector: {matchLabels: {a: b}}}", terms: 1},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if tc.oldLibrary {
				w.catalog = firstLibrary(t)
			}
			w.AddPeer("peer", "AllowList")
			w.Expect(w.apply("offloading: " + tc.offloading)).To(beIn(claim.Ready))
			w.Expect(w.object("offloading").Get("spec", "clusterSelector", "nodeSelectorTerms")).To(HaveLen(tc.terms))
		})
	}
}
