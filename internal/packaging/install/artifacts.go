package install

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/packaging/oci"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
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

func (p *Package) add(name string, o Options, build func() (*oci.Artifact, error)) error {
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

// buildSources makes an artifact of each OCI source that is at hand, and returns their digests by source.
func (p *Package) buildSources(c *catalog.Catalog, o Options) (map[string]string, error) {
	digests := map[string]string{}
	for _, name := range ociSources(c.EnvironmentsInUse(o.Environment)) {
		source, ok := o.Modules.Find(name)
		if !ok || o.Registry == "" {
			continue
		}
		err := p.add(name, o, func() (*oci.Artifact, error) { return oci.Flux(source.FS) })
		if err == nil {
			digests[name], err = p.Artifacts[len(p.Artifacts)-1].Digest()
		}
		if err != nil {
			return nil, err
		}
		for _, n := range modules.Notices(source.FS) {
			p.Notes = append(p.Notes, filepath.Join(source.Location, n.Path)+": "+n.Message)
		}
	}
	return digests, nil
}

// build makes the packages. The Configuration is pushed last, as it puts the other artifacts to use.
func (p *Package) build(o Options) error {
	if len(o.Binaries) == 1 {
		p.Notes = append(p.Notes, "the Function has one architecture; for both amd64 and arm64, give --function a checkout or two binaries")
	}
	if len(o.Binaries) > 0 {
		stream := slices.Concat(p.Files[functionMeta], p.Files[functionInput])
		if err := p.add(FunctionName, o, func() (*oci.Artifact, error) { return oci.Function(stream, o.Binaries) }); err != nil {
			return err
		}
	}
	stream := slices.Concat(p.Files[configurationMeta], p.Files[definitionFile], p.Files[compositionFile])
	return p.add(ConfigurationName, o, func() (*oci.Artifact, error) { return oci.Configuration(stream) })
}

const ociRepository = "OCIRepository"

func ociSources(environments []catalog.Environment) []string {
	names := map[string]bool{}
	for _, env := range environments {
		for name, source := range env.Sources {
			if source.Kind == ociRepository {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
