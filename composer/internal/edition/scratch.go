package edition

import (
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/resource"
)

func isReadOnlyLikeApp(w Workload) bool {
	return w.Spec.Get("security", "readOnlyRootFilesystem") == true && w.App.Get("security", "readOnlyRootFilesystem") == true
}

// scratch gives a worker or a job that has the app's read-only file system the places that
// the app may write to: its emptyDir volumes, unless the name or the path is taken.
func scratch(w Workload, p *pod) {
	containers := p.spec.List("containers")
	if len(containers) == 0 {
		return
	}
	add := func(to resource.Object, list string, item map[string]any) {
		items, _ := to[list].([]any)
		to[list] = append(items, item)
	}
	has := func(in resource.Object, list, field, value string) bool {
		return slices.ContainsFunc(in.List(list), func(item resource.Object) bool { return item.Text(field) == value })
	}
	volumes := w.App.Map("volumes")
	for _, name := range slices.Sorted(maps.Keys(volumes)) {
		dir, path := volumes.Get(name, "emptyDir"), volumes.Text(name, "mountPath")
		if dir != nil && !has(p.spec, "volumes", "name", name) && !has(containers[0], "volumeMounts", "mountPath", path) {
			add(p.spec, "volumes", map[string]any{"name": name, "emptyDir": dir})
			add(containers[0], "volumeMounts", map[string]any{"name": name, "mountPath": path})
		}
	}
}
