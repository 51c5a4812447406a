package graph

import (
	"slices"
	"strings"
)

// A Cycle is the error for nodes that wait for each other. It starts and ends
// with the same id, and each needs the next.
type Cycle []string

func (c Cycle) Error() string { return "dependency cycle: " + strings.Join(c, " -> ") }

// Order returns the nodes in release order: by the length of the longest chain
// that each waits for, then by id. It ignores needs that name no node.
func Order(nodes []*Node) ([]*Node, error) {
	const visiting = -1
	byID := make(map[string]*Node, len(nodes))
	for _, n := range nodes {
		byID[n.ID] = n
	}
	depth := make(map[string]int, len(nodes))

	var visit func(path []string) error
	visit = func(path []string) error {
		id := path[len(path)-1]
		if depth[id] == visiting {
			return Cycle(slices.Clone(path[slices.Index(path, id):]))
		}
		if depth[id] > 0 || byID[id] == nil {
			return nil
		}
		depth[id] = visiting
		deepest := 0
		for _, need := range byID[id].Needs {
			if err := visit(append(path, need)); err != nil {
				return err
			}
			deepest = max(deepest, depth[need])
		}
		depth[id] = deepest + 1
		return nil
	}

	ordered := slices.SortedFunc(slices.Values(nodes), func(a, b *Node) int { return strings.Compare(a.ID, b.ID) })
	for _, n := range ordered {
		if err := visit([]string{n.ID}); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(ordered, func(a, b *Node) int { return depth[a.ID] - depth[b.ID] })
	return ordered, nil
}
