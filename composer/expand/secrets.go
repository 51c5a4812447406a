package expand

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/resource"
)

// listSecrets notes each Secret that a node's pods name and that the node does
// not make. Only the cluster can tell whether it is one that a claim may read.
func listSecrets(n *graph.Node) {
	var visit func(v any, field string)
	visit = func(v any, field string) {
		switch v := v.(type) {
		case map[string]any:
			for name, inner := range v {
				visit(inner, field+"."+name)
			}
		case []any:
			for _, item := range v {
				visit(item, field)
			}
		case string:
			r := graph.Read{Kind: kindNamedBy(field), Name: v}
			if r.Kind == "Secret" && v != "" && !strings.Contains(v, "$(") && !slices.ContainsFunc(n.Objects, func(o graph.Object) bool { return o.Ref == r.Ref() }) {
				n.Secrets = append(n.Secrets, v)
			}
		}
	}
	edition.EditPods(n, func(spec resource.Object) { visit(map[string]any(spec), "") })
	slices.Sort(n.Secrets)
	n.Secrets = slices.Compact(n.Secrets)
}
