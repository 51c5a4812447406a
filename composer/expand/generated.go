package expand

import (
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// checkGenerated checks a reference that should name a generated value. hidden says that it stands where a sensitive one may.
func checkGenerated(out *catalog.Result, r ref.Ref, hidden bool) error {
	key, name, _ := r.Generated()
	if !slices.ContainsFunc(out.Objects, func(o graph.Object) bool { return o.Key == key && o.Generate[name].Length > 0 }) {
		return fmt.Errorf("%s names none of its generated values", r)
	}
	if !hidden {
		return fmt.Errorf("%s is sensitive, so it can only go in a Secret's stringData or a sensitive output", r)
	}
	return nil
}

// withGenerated returns an output as text to fill if it comes from a generated Secret, and any other as it is.
func withGenerated(out *catalog.Result, o graph.Output) (graph.Output, error) {
	text := ref.AsText(o.Value)
	for _, secret := range out.Objects {
		own := ref.Ref{Path: []string{ref.ObjectRoot, secret.Key}}
		if len(secret.Generate) > 0 && (o.Secret.Name == secret.Ref.Name || o.Secret.Name == own.String()) {
			text = ref.Ref{Path: append(own.Path, o.Secret.Key)}.String()
		}
	}
	refs := ref.Parse(text).Refs()
	if !slices.ContainsFunc(refs, func(r ref.Ref) bool { _, _, ok := r.Generated(); return ok }) {
		return o, nil
	}
	for _, r := range refs {
		if err := checkGenerated(out, r, o.Sensitive); err != nil {
			return o, err
		}
	}
	return graph.Output{Sensitive: true, Text: text}, nil
}
