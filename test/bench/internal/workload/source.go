package workload

import (
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// fetchedSource stands in for an OCIRepository that a recording lacks: the namespace's own, or a pinned copy.
func fetchedSource(name string) map[string]any {
	digest := "sha256:" + strings.Repeat("0123456789abcdef", 4)
	return map[string]any{
		"apiVersion": graph.SourceAPIVersion, "kind": graph.OCIRepository,
		"metadata": map[string]any{"name": name, "generation": 1, "labels": map[string]any{claim.LabelInUse: "true"}},
		"spec":     map[string]any{"url": "oci://registry.example.com/platform/purlin-modules", "interval": "10m"},
		"status":   map[string]any{"observedGeneration": 1, "artifact": map[string]any{"revision": digest, "digest": digest}},
	}
}

// answerSource returns the answer to a query for the namespace's source, or nil for any other query.
func answerSource(q *fnv1.ResourceSelector) *fnv1.Resources {
	if q.GetKind() != graph.OCIRepository || q.GetMatchName() != "purlin-modules" {
		return nil
	}
	return &fnv1.Resources{Items: []*fnv1.Resource{{Resource: Struct(fetchedSource(q.GetMatchName()))}}}
}
