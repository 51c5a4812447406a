package workload

import (
	"maps"
	"path"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// grow returns the recording of a tenth of the size, with a claim of the full size in it.
func grow(buckets int) (*fnv1.RunFunctionRequest, error) {
	req, err := read(fileOf(buckets / 10))
	if err != nil {
		return nil, err
	}
	var larger map[string]any
	if err := yaml.Unmarshal([]byte(Claim(Namespace, Name(buckets/10), Image, buckets, true)), &larger); err != nil {
		return nil, err
	}
	composite := req.GetObserved().GetComposite()
	o := resource.Object(merge(composite.GetResource().AsMap(), larger))
	refs, _ := o.Get("spec", "crossplane", "resourceRefs").([]any)
	o.Set(slices.Repeat(refs, 10), "spec", "crossplane", "resourceRefs")
	composite.Resource = Struct(o)
	return req, nil
}

// like returns what was recorded under a key, or else the first of the same kind.
func like[V any](recorded map[string]*V, key string) *V {
	if v, ok := recorded[key]; ok {
		return v
	}
	for _, other := range slices.Sorted(maps.Keys(recorded)) {
		if path.Dir(other) == path.Dir(key) {
			return recorded[other]
		}
	}
	return nil
}

// answer returns the recorded answer to a query. The outputs of a Terraform object that was not recorded are a copy of
// another's, and any other query finds nothing.
func answer(recorded *fnv1.RunFunctionRequest, key string) *fnv1.Resources {
	found, ok := recorded.GetRequiredResources()[key]
	owner, isOutputs := strings.CutSuffix(path.Base(key), "-outputs")
	model := like(recorded.GetRequiredResources(), key).GetItems()
	if ok || !isOutputs || len(model) == 0 {
		return found
	}
	secret := resource.Object(model[0].GetResource().AsMap())
	secret.Set(path.Base(key), "metadata", "name")
	secret.Set("infra."+strings.Split(owner, "-")[1], "metadata", "labels", claim.LabelNode)
	secret.Controller()["name"] = owner
	return &fnv1.Resources{Items: []*fnv1.Resource{{Resource: Struct(secret)}}}
}
