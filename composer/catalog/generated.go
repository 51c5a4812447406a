package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// markGenerated completes the manifest of a Secret whose data is generated. It is
// immutable, so the API server itself refuses a second draw, whoever sends one.
func markGenerated(o graph.Object, m resource.Object) error {
	if o.Ref.APIVersion != "v1" || o.Ref.Kind != "Secret" || o.Naming != "" || m["data"] != nil || m["stringData"] != nil {
		return errors.New("has generate, so it must be a Secret with no data, no stringData and no named")
	}
	for _, name := range sortedKeys(o.Generate) {
		if r := o.Generate[name]; r.Length < 1 || r.Characters() == "" {
			return fmt.Errorf("has generate.%s, which is not a std.#Random", name)
		}
	}
	m["immutable"] = true
	m.Set(string(ref.Marshal(o.Generate)), "metadata", "annotations", claim.AnnotationGenerated)
	m.Set("true", "metadata", "annotations", "liqo.io/skip-reflection")
	return nil
}

// generateFirst returns a stage of the generated Secrets that other Secrets
// quote, if there are any. Only a value that the cluster has stored is ever used.
func generateFirst(objects []graph.Object) []graph.Stage {
	var quoted []string
	for _, o := range objects {
		for _, r := range DataRefs(o) {
			if key, _, ok := r.Generated(); ok && !slices.Contains(quoted, key) {
				quoted = append(quoted, key)
			}
		}
	}
	if len(quoted) == 0 {
		return nil
	}
	return []graph.Stage{{Name: "its generated secrets", Use: quoted}}
}
