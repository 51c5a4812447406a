package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/xrd"
	"github.com/purlin-dev/purlin/function"
	"github.com/purlin-dev/purlin/internal/packaging/oci"
	"github.com/purlin-dev/purlin/internal/rollout"
)

// crossplaneVersions are those that tell a function whether a kind is installed.
const crossplaneVersions = ">=v2.2.0-0"

func metadata(kind, name, description string) object {
	return object{
		"apiVersion": "meta.pkg.crossplane.io/v1",
		"kind":       kind,
		"metadata":   object{"name": name, "annotations": object{"meta.crossplane.io/description": description}},
		"spec":       object{"crossplane": object{"version": crossplaneVersions}},
	}
}

// configurationMetadata names no dependency on the Function. Crossplane would install that under a name derived from
// the registry, and the Composition would then differ from one registry to the next.
func configurationMetadata() object {
	return metadata("Configuration", ConfigurationName, "The "+claim.Kind+" API, and the catalog behind it.")
}

// definition enforces the one Composition, so that versions differ only by channel.
func definition(c *catalog.Catalog) object {
	d := xrd.Generate(c)
	d.Set(object{"name": xrd.Name}, "spec", "enforcedCompositionRef")
	d.Set(object{LabelChannel: DefaultChannel}, "spec", "defaultCompositionRevisionSelector", "matchLabels")
	return d
}

func composition(o Options) object {
	step := object{"step": "purlin", "functionRef": object{"name": FunctionName}}
	labels, version := object{}, o.version()
	if o.Channel != NoChannel {
		labels[LabelChannel] = o.Channel
	}
	if version != "" {
		labels[rollout.LabelVersion] = version
	}
	if version != "" || o.Environment != "" {
		in := function.Input{APIVersion: function.InputAPIVersion, Kind: function.InputKind, Environment: o.Environment, Version: version}
		if o.Files != nil {
			in.Catalog = o.Files.WithLibrary()
		}
		step["input"] = in
	}
	return object{
		"apiVersion": "apiextensions.crossplane.io/v1",
		"kind":       "Composition",
		"metadata":   object{"name": xrd.Name, "labels": labels},
		"spec": object{
			"compositeTypeRef": object{"apiVersion": claim.APIVersion, "kind": claim.Kind},
			"mode":             "Pipeline",
			"pipeline":         []any{step},
		},
	}
}

// PullCatalog returns the catalog in a pushed Configuration, or nil if that uses the built-in one.
func PullCatalog(ctx context.Context, reference string) (catalog.Files, error) {
	stream, err := oci.PullConfiguration(ctx, reference)
	if err != nil {
		return nil, err
	}
	files, err := catalogIn(stream)
	if err != nil {
		return nil, fmt.Errorf("cannot read the catalog in %s: %w", reference, err)
	}
	return files, nil
}

func catalogIn(stream []byte) (catalog.Files, error) {
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(stream)); ; {
		var doc struct {
			Kind string
			Spec struct {
				Pipeline []struct {
					FunctionRef struct{ Name string }
					Input       json.RawMessage
				}
			}
		}
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return nil, errors.New("it has no Composition that calls " + FunctionName)
		}
		if err != nil {
			return nil, err
		}
		for _, step := range doc.Spec.Pipeline {
			if doc.Kind != "Composition" || step.FunctionRef.Name != FunctionName {
				continue
			}
			var in function.Input
			if step.Input != nil {
				err = json.Unmarshal(step.Input, &in)
			}
			return in.Catalog, err
		}
	}
}
