package graph_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/graph"
)

func TestOrder(t *testing.T) {
	cases := map[string]struct {
		needs map[string][]string
		want  []string
		cycle graph.Cycle
	}{
		"ByDepthThenID": {needs: map[string][]string{"a": {"d", "b"}, "b": {"d"}, "c": nil, "d": nil}, want: []string{"c", "d", "b", "a"}},
		"Cycle":         {needs: map[string][]string{"a": {"b"}, "b": {"c"}, "c": {"d"}, "d": {"b"}}, cycle: graph.Cycle{"b", "c", "d", "b"}},
		"Self":          {needs: map[string][]string{"a": {"a"}}, cycle: graph.Cycle{"a", "a"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var nodes []*graph.Node
			for id, needs := range tc.needs {
				nodes = append(nodes, &graph.Node{ID: id, Needs: needs})
			}
			ordered, err := graph.Order(nodes)
			if tc.cycle != nil {
				g.Expect(err).To(Equal(tc.cycle))
				return
			}
			var ids []string
			for _, n := range ordered {
				ids = append(ids, n.ID)
			}
			g.Expect(ids).To(Equal(tc.want))
		})
	}
}
