package graph_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/graph"
)

func TestComparingSelectors(t *testing.T) {
	cases := []struct {
		p, q             string
		overlaps, covers bool
	}{
		{"", "", true, true},
		{"", "r=eu", true, true},
		{"r=eu", "", true, false},
		{"r=eu", "r=us", false, false},
		{"r=eu", "r in (eu)", true, true},
		{"r in (eu,us)", "r=eu,t=gpu", true, true},
		{"r=eu,t=gpu", "r=eu", true, false},
		{"r", "r=", true, true},
		{"r", "r notin (us)", true, false},
		{"r=eu", "r", true, false},
		{"r notin (us)", "!r", true, true},
		{"r notin (eu,us)", "r in (eu,us)", false, false},
		{"r notin (us)", "r notin (eu)", true, false},
		{"!r", "r", false, false},
		{"r=eu", "t=a,t=b", false, true},
	}
	for _, tc := range cases {
		t.Run(tc.p+" and "+tc.q, func(t *testing.T) {
			g := NewWithT(t)
			p, q := graph.Placement{Selector: tc.p}, graph.Placement{Selector: tc.q}
			g.Expect([]bool{p.Overlaps(q), q.Overlaps(p)}).To(HaveEach(tc.overlaps))
			g.Expect(p.Covers(q)).To(Equal(tc.covers))
		})
	}
}
