package simulate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

const (
	volumeKind = "PersistentVolumeClaim"
	// DefaultClass is the StorageClass that a simulated cluster starts with. It binds a volume for its first pod, and lets it grow.
	DefaultClass = "standard"
)

func defaultStorageClass() resource.Object {
	class := newObject("storage.k8s.io/v1", "StorageClass", DefaultClass)
	class["volumeBindingMode"], class["allowVolumeExpansion"] = "WaitForFirstConsumer", true
	return class
}

// admitVolume adds the fields of a PersistentVolumeClaim that others own.
func admitVolume(next, live resource.Object) resource.Object {
	class := cmp.Or(next.Text("spec", "storageClassName"), live.Text("spec", "storageClassName"), DefaultClass)
	return With(With(next, class, "spec", "storageClassName"), live.Get("spec", "volumeName"), "spec", "volumeName")
}

// volume stands in for a provisioner.
func (c *Cluster) volume(o resource.Object) resource.Object {
	if o.Get("spec", "volumeName") != nil {
		return resource.Object{"phase": map[bool]string{false: "Bound", true: "Lost"}[c.fails(o)], "capacity": o.Get("spec", "resources", "requests")}
	}
	mounted := slices.ContainsFunc(c.List(""), func(user resource.Object) bool {
		return strings.Contains(user.Annotation(claim.AnnotationIntent), `"claimName":"`+o.Ref().Name+`"`)
	})
	class := c.Get("StorageClass", o.Text("spec", "storageClassName"))
	if class != nil && (mounted || c.fails(o) || class.Text("volumeBindingMode") != "WaitForFirstConsumer") {
		c.Put(With(o, "pv-"+o.UID(), "spec", "volumeName"))
		return nil
	}
	return resource.Object{"phase": "Pending"}
}

// offerClasses makes up the StorageClasses that a graph's manifest names.
func (c *Cluster) offerClasses(manifest string) {
	for _, m := range className.FindAllStringSubmatch(manifest, -1) {
		if c.Get("StorageClass", m[1]) == nil {
			c.Put(With(defaultStorageClass(), m[1], "metadata", "name"))
		}
	}
}

var className = regexp.MustCompile(`"storageClassName":"([^"]+)"`)
