package cluster

import (
	"context"
	"fmt"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/xrd"
	"github.com/purlin-dev/purlin/function"
)

var compositionKind = kind{"apiextensions.crossplane.io/v1", "Composition"}

// An offer is what the default Composition gives to claims.
type offer struct {
	function    string
	catalog     *catalog.Catalog
	environment string
}

// offer reads the default Composition. With no catalog in it, the function uses
// its built-in one, for which ours must stand.
func (c *Client) offer(ctx context.Context) (*offer, error) {
	composition, err := c.get(ctx, compositionKind, "", xrd.Name)
	if err != nil {
		return nil, err
	}
	o, files := &offer{}, catalog.Files{}
	for _, step := range composition.List("spec", "pipeline") {
		in := step.Map("input")
		ours := in.Text("apiVersion") == function.InputAPIVersion
		if ours || step.Text("step") == "purlin" || o.function == "" {
			o.function = step.Text("functionRef", "name")
		}
		if ours {
			o.environment = in.Text("environment")
			for name := range in.Map("catalog") {
				files[name] = in.Text("catalog", name)
			}
			break
		}
	}
	if len(files) == 0 {
		o.catalog, err = catalog.Builtin()
	} else {
		o.catalog, err = catalog.Load(files)
	}
	if err != nil {
		return nil, fmt.Errorf("its catalog does not load: %w", err)
	}
	return o, nil
}
