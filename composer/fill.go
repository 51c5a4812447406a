package composer

import (
	"encoding/json"
	"fmt"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// Fill returns an object's manifest and data with each reference to an output
// replaced as a release would replace it. It is for tools that take outputs from
// elsewhere than a cluster. The output function returns a value as compact JSON,
// or nil to leave the reference as typed, as those to other objects always are.
func Fill(o graph.Object, output func(node, name string) json.RawMessage) (resource.Object, map[string]string, error) {
	resolve := func(r ref.Ref) (ref.Value, bool) {
		if kind, _, _ := r.Key(); kind != "" || r.Root() == ref.ObjectRoot {
			return nil, false
		}
		v := output(r.Output())
		return v, v != nil
	}
	var manifest resource.Object
	if err := json.Unmarshal([]byte(ref.FillJSON(o.Manifest, resolve)), &manifest); err != nil {
		return nil, nil, fmt.Errorf("cannot fill %s: %w", o.Ref, err)
	}
	data := make(map[string]string, len(o.Data))
	for key, text := range o.Data {
		data[key] = ref.Fill(text, resolve)
	}
	return manifest, data, nil
}
