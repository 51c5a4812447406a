package expand

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

const patchField = "podPatch"

var containerLists = []string{"containers", "initContainers"}

// namedKinds gives the kind of object that a field of a pod names, by the end of the field's path.
var namedKinds = map[string]string{
	".secretName": "Secret", ".secret.name": "Secret", "ecretRef.name": "Secret", ".secretKeyRef.name": "Secret", ".imagePullSecrets.name": "Secret",
	".configMap.name": "ConfigMap", ".configMapRef.name": "ConfigMap", ".configMapKeyRef.name": "ConfigMap",
	".serviceAccountName": "ServiceAccount", ".serviceAccount": "ServiceAccount",
}

// kindNamedBy returns the kind of object that a field of a pod names, or "". Each name in the path follows a dot.
func kindNamedBy(field string) string {
	for end, kind := range namedKinds {
		if strings.HasSuffix(field, end) {
			return kind
		}
	}
	return ""
}

// patchPods applies an entry's podPatch to the pods that its template made.
func (x *expansion) patchPods(e *entry) {
	patch, at := object(e.data, patchField), e.path.Field(patchField)
	if len(patch) == 0 {
		return
	}
	if x.checkPatch(patch, "", at); x.problems.Under(at) {
		return
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(patch, &corev1.PodSpec{}, true); err != nil {
		x.problems.Add(at, "does not fit a pod's spec: %v", err)
		return
	}
	edition.EditPods(e.node, func(spec resource.Object) {
		if x.checkPatchedContainers(patch, spec, at); x.problems.Under(at) {
			return
		}
		patched, err := merged(spec, patch)
		if err != nil {
			x.problems.Add(at, "cannot be applied: %v", err)
			return
		}
		clear(spec)
		maps.Copy(spec, patched)
	})
}

// checkPatch refuses what the environment does not allow. field is the dotted path of v, without indexes.
func (x *expansion) checkPatch(v any, field string, at claim.Path) {
	m, _ := v.(map[string]any)
	items, _ := v.([]any)
	for i, item := range items {
		x.checkPatch(item, field, at.Index(i))
	}
	for _, name := range sortedKeys(m) {
		switch inner := strings.TrimPrefix(field+"."+name, "."); {
		case strings.HasPrefix(name, "$"):
			x.problems.AddKey(at.Field(name), "is a directive, which could remove what the environment has set; leave it out")
		case name == "name" && slices.Contains(containerLists, field):
		case !x.env.AllowsPatch(inner) && !slices.ContainsFunc(x.env.PodPatch.Allow, func(allowed string) bool { return strings.HasPrefix(allowed, inner+".") }):
			x.refusePatch(inner, at.Field(name))
		default:
			x.checkPatch(m[name], inner, at.Field(name))
		}
	}
	// A null or an empty list on the way to an allowed field would remove the others there.
	if len(m)+len(items) == 0 && !x.env.AllowsPatch(field) {
		x.refusePatch(field, at)
	}
	if name, ok := v.(string); ok {
		x.checkReserved(at, kindNamedBy("."+field), name)
	}
}

func (x *expansion) refusePatch(field string, at claim.Path) {
	allowed := "nothing"
	if len(x.env.PodPatch.Allow) > 0 {
		allowed = strings.Join(x.env.PodPatch.Allow, ", ")
	}
	x.problems.AddKey(at, "environment %s does not let a claim patch %s; it allows %s", x.env.Name, field, allowed)
}

// checkPatchedContainers refuses a container that the pod lacks, which the patch would add.
func (x *expansion) checkPatchedContainers(patch, spec resource.Object, at claim.Path) {
	for _, list := range containerLists {
		names := containerNames(spec, list)
		for i, name := range containerNames(patch, list) {
			if !slices.Contains(names, name) {
				x.problems.Add(at.Field(list).Index(i).Field("name"), "must be one of the pod's %s, which are %q", list, names)
			}
		}
	}
}

func containerNames(spec resource.Object, list string) (names []string) {
	for _, c := range spec.List(list) {
		names = append(names, c.Text("name"))
	}
	return names
}

// merged returns a pod's spec with a patch applied. Its containers stay in the order in which they start.
func merged(spec, patch resource.Object) (resource.Object, error) {
	patch = maps.Clone(patch)
	for _, list := range containerLists {
		if patch[list] == nil {
			continue
		}
		var order []map[string]string
		names, items := containerNames(spec, list), patch.List(list)
		for _, name := range names {
			order = append(order, map[string]string{"name": name})
		}
		slices.SortStableFunc(items, func(a, b resource.Object) int {
			return slices.Index(names, a.Text("name")) - slices.Index(names, b.Text("name"))
		})
		patch[list], patch["$setElementOrder/"+list] = items, order
	}
	text, err := strategicpatch.StrategicMergePatch(ref.Marshal(spec), ref.Marshal(patch), corev1.PodSpec{})
	if err != nil {
		return nil, err
	}
	var out resource.Object
	err = json.Unmarshal(text, &out)
	return out, err
}
