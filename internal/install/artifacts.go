package install

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/modules"
	"github.com/purlin-dev/purlin/internal/oci"
)

// An Artifact is a package, or a source of modules, and where it belongs.
type Artifact struct {
	*oci.Artifact
	Name, Reference string
}

func (o Options) repository(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(o.Registry, "oci://"), "/") + "/" + name
}

func (o Options) reference(name string) string { return o.repository(name) + ":" + o.Tag }

// installation is the object that has Crossplane install a package.
func installation(kind, name string, o Options) object {
	return object{
		"apiVersion": "pkg.crossplane.io/v1",
		"kind":       kind,
		"metadata":   object{"name": name},
		"spec":       object{"package": o.reference(name)},
	}
}

// build makes the artifacts in the order to push them: the Configuration last, as it puts the others to use.
func (p *Package) build(c *catalog.Catalog, o Options) error {
	add := func(name string, build func() (*oci.Artifact, error)) error {
		if err := oci.CheckReference(o.reference(name)); err != nil {
			return fmt.Errorf("cannot name an artifact %s: %w", o.reference(name), err)
		}
		a, err := build()
		if err != nil {
			return fmt.Errorf("cannot package %s: %w", name, err)
		}
		p.Artifacts = append(p.Artifacts, Artifact{a, name, o.reference(name)})
		return nil
	}
	for _, name := range ociSources(c) {
		if source, ok := o.Modules.Find(name); ok {
			if err := add(name, func() (*oci.Artifact, error) { return oci.Flux(source.FS) }); err != nil {
				return err
			}
			for _, n := range modules.Notices(source.FS) {
				p.Notes = append(p.Notes, filepath.Join(source.Location, n.Path)+": "+n.Message)
			}
		}
	}
	if len(o.Binaries) == 1 {
		p.Notes = append(p.Notes, "the Function has one architecture; for both amd64 and arm64, give --function a checkout or two binaries")
	}
	if len(o.Binaries) > 0 {
		stream := slices.Concat(p.Files[functionMeta], p.Files[functionInput])
		if err := add(FunctionName, func() (*oci.Artifact, error) { return oci.Function(stream, o.Binaries) }); err != nil {
			return err
		}
	}
	stream := slices.Concat(p.Files[configurationMeta], p.Files[definitionFile], p.Files[compositionFile])
	return add(ConfigurationName, func() (*oci.Artifact, error) { return oci.Configuration(stream) })
}

const ociRepository = "OCIRepository"

func ociSources(c *catalog.Catalog) []string {
	names := map[string]bool{}
	for _, env := range c.DescribeEnvironments() {
		for name, source := range env.Sources {
			if source.Kind == ociRepository {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
