package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/xrd"
	"github.com/purlin-dev/purlin/function"
	"github.com/purlin-dev/purlin/internal/rollout"
	"github.com/purlin-dev/purlin/internal/sandboxed"
)

var compositionKind = kind{"apiextensions.crossplane.io/v1", "Composition"}

// An offer is what the default Composition gives to claims.
type offer struct {
	function    string
	catalog     *catalog.Catalog
	environment string
	// channel is empty for one that was published for a rollout.
	channel string
}

func (o *offer) runsTerraform() bool {
	return slices.ContainsFunc(o.catalog.EnvironmentsInUse(o.environment), func(e catalog.Environment) bool { return e.RunsTerraform() })
}

// composedKinds returns the kinds that claims are made of, and a note if they are only those of the built-in catalog.
func (c *Client) composedKinds(ctx context.Context) (kinds []kind, notes []string) {
	if c.kinds != nil {
		return c.kinds, nil
	}
	o, err := c.offer(ctx)
	if err != nil {
		notes = append(notes, "only the built-in catalog's kinds were searched, as the Composition cannot be read")
		o = &offer{}
		if o.catalog, err = catalog.Builtin(); err != nil {
			return nil, append(notes, err.Error())
		}
	}
	for _, k := range o.catalog.Kinds() {
		kinds = append(kinds, kind{k.APIVersion, k.Kind})
	}
	if notes == nil {
		c.kinds = kinds
	}
	return kinds, notes
}

// offer reads the default Composition. With no catalog in it, the function uses
// its built-in one, for which ours must stand.
func (c *Client) offer(ctx context.Context) (*offer, error) {
	composition, err := c.get(ctx, compositionKind, "", xrd.Name)
	if err != nil {
		return nil, err
	}
	o, files := &offer{channel: composition.Label(rollout.LabelChannel)}, catalog.Files{}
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
		o.catalog, err = sandboxed.Load(files)
	}
	if err != nil {
		return nil, fmt.Errorf("its catalog does not load: %w", err)
	}
	return o, nil
}
