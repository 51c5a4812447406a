package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FieldOwner is the field manager of everything that the plane applies.
const FieldOwner = client.FieldOwner("purlin-test")

// Apply applies each document of a YAML stream, server-side and with force, as the administrator. A namespaced object
// that names no namespace goes to the given one. It returns once any CRD, XRD or Composition among them can be used.
func (p *Plane) Apply(ctx context.Context, namespace, manifest string) error {
	objects, err := decode(manifest)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if o.GetNamespace() != "" {
			continue
		}
		if namespaced, err := p.Client.IsObjectNamespaced(o); err == nil && namespaced {
			o.SetNamespace(namespace)
		}
	}
	if err := p.apply(ctx, objects...); err != nil {
		return err
	}
	return p.awaitUsable(ctx, objects)
}

func (p *Plane) apply(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, o := range objects {
		if o.GetKind() == kindXRD {
			if err := p.grantComposite(ctx, o); err != nil {
				return err
			}
		}
		if err := p.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), FieldOwner, client.ForceOwnership); err != nil {
			return fmt.Errorf("cannot apply %s %s: %w", o.GetKind(), o.GetName(), err)
		}
	}
	return nil
}

func (p *Plane) awaitUsable(ctx context.Context, objects []*unstructured.Unstructured) error {
	for _, o := range objects {
		var check func(context.Context) error
		switch o.GetKind() {
		case "CustomResourceDefinition", kindXRD:
			check = func(ctx context.Context) error { return p.served(ctx, o) }
		case "Composition":
			check = func(ctx context.Context) error { return p.composable(ctx, o) }
		default:
			continue
		}
		if err := p.await(ctx, o.GetKind()+" "+o.GetName(), check); err != nil {
			return err
		}
	}
	return nil
}

// served checks that the kind of a CRD or XRD is established.
func (p *Plane) served(ctx context.Context, definition *unstructured.Unstructured) error {
	if conditionTrue(definition, "Established") == nil {
		return nil
	}
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(definition), definition); err != nil {
		return err
	}
	return conditionTrue(definition, "Established")
}

func conditionTrue(o *unstructured.Unstructured, conditionType string) error {
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, c := range conditions {
		if c, ok := c.(map[string]any); ok && c["type"] == conditionType && c["status"] == "True" {
			return nil
		}
	}
	return fmt.Errorf("%s is not true in %v", conditionType, conditions)
}

// decode parses a YAML stream. It skips Crossplane's package metadata, which lies among manifests but is not one.
func decode(manifest string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest))
	for {
		var o *unstructured.Unstructured
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, fmt.Errorf("cannot parse the manifest: %w", err)
		}
		if o != nil && o.GroupVersionKind().Group != "meta.pkg.crossplane.io" {
			objects = append(objects, o)
		}
	}
}

// decodeFiles parses every file that the patterns match. A pattern that matches none is an error.
func decodeFiles(patterns ...string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			return nil, fmt.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			manifest, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			decoded, err := decode(string(manifest))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			objects = append(objects, decoded...)
		}
	}
	return objects, nil
}
