package expand

import (
	"path"

	"github.com/purlin-dev/purlin/composer/claim"
)

// checkFilePaths refuses what would be mounted below a file, where the kubelet needs a folder.
func (x *expansion) checkFilePaths(e *entry) {
	written, files := object(e.data, "files"), map[string]string{}
	for _, name := range sortedKeys(written) {
		if other, twice := files[path.Clean(name)]; twice {
			x.problems.AddKey(e.path.Field("files", name), "is the same file as %s; remove one of the two", other)
		}
		files[path.Clean(name)] = name
	}
	check := func(at claim.Path, mountPath any) {
		text, _ := mountPath.(string)
		for dir := path.Dir(path.Clean(text)); len(dir) > 1; dir = path.Dir(dir) {
			if file, ok := files[dir]; ok {
				x.problems.Add(at, "%s lies below the file %s, which cannot also be a folder; move one of the two", text, file)
			}
		}
	}
	for name := range written {
		check(e.path.Field("files", name), name)
	}
	for name := range object(e.data, "volumes") {
		check(e.path.Field("volumes", name, "mountPath"), object(e.data, "volumes", name)["mountPath"])
	}
	for _, at := range otherContainers(e.data) {
		for name, mountPath := range object(object(e.data, at...), "mounts") {
			check(e.path.Field(at...).Field("mounts", name), mountPath)
		}
	}
}

// otherContainers returns the paths of a workload's sidecars and init containers.
func otherContainers(workload map[string]any) []claim.Path {
	var all []claim.Path
	for _, group := range []string{"sidecars", "initContainers"} {
		for _, name := range sortedKeys(object(workload, group)) {
			all = append(all, claim.Path{group, name})
		}
	}
	return all
}
