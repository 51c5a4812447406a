package simulate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

// The simulator cannot know what the controller behind a catalog's object reports.
// So it evaluates the catalog's expressions with that left open. If some report
// could satisfy one, the controller is taken to give it. If none could, the
// composer gets the expression as it is, and the node fails as it would in a cluster.

// CheckExpressions returns each fault in a node's health rules and outputs that no controller could make up for.
func CheckExpressions(n *graph.Node) []error {
	var faults []error
	for _, o := range n.Objects {
		if o.Health == nil {
			continue
		}
		if err := neverHealthy(o); err != nil {
			faults = append(faults, fmt.Errorf("object %q can never be healthy: %w", o.Key, err))
		}
		if _, err := probe(o, o.Health.Failed); err != nil {
			faults = append(faults, fmt.Errorf("object %q can never be seen to fail: health.failed: %w", o.Key, err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Outputs)) {
		if err := neverGiven(n, n.Outputs[name]); err != nil {
			faults = append(faults, fmt.Errorf("output %q can never have a value: %w", name, err))
		}
	}
	return faults
}

func neverHealthy(o graph.Object) error {
	if o.Health == nil {
		return nil
	}
	switch healthy, err := probe(o, o.Health.Healthy); {
	case err != nil:
		return fmt.Errorf("health.healthy: %w", err)
	case healthy != nil && healthy != true:
		return errors.New("health.healthy is not true, whatever the cluster reports")
	}
	if failed, _ := probe(o, o.Health.Failed); failed == true { // A rule that cannot be evaluated fails nothing.
		return errors.New("health.failed is true, whatever the cluster reports")
	}
	return nil
}

func neverGiven(n *graph.Node, out graph.Output) error {
	i := slices.IndexFunc(n.Objects, func(o graph.Object) bool { return o.Key == out.Object })
	if i < 0 {
		return nil
	}
	_, err := probe(n.Objects[i], out.Expr)
	return err
}

func probe(o graph.Object, expr string) (any, error) {
	if expr == "" {
		return nil, nil
	}
	var manifest resource.Object
	if err := json.Unmarshal([]byte(o.Manifest), &manifest); err != nil {
		return nil, err
	}
	return composer.Probe(expr, manifest, func(path []string) bool { return mayHave(o, path) })
}

// mayHave reports whether an object in a cluster could have a field. The fields of
// Kubernetes' own kinds are known. Of a custom resource's, only those at the top are.
func mayHave(o graph.Object, path []string) bool {
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(o.Ref.APIVersion, o.Ref.Kind))
	if err != nil {
		return slices.Contains([]string{"metadata", "spec", "status"}, path[0])
	}
	fields := strategicpatch.PatchMetaFromStruct{T: reflect.TypeOf(typed)}
	for _, name := range path {
		if fields.T.Kind() == reflect.Map {
			return true
		}
		inner, _, err := fields.LookupPatchMetadataForStruct(name)
		if err != nil {
			return false
		}
		fields = inner.(strategicpatch.PatchMetaFromStruct)
	}
	return true
}
