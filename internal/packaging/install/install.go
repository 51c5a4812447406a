// Package install generates what a cluster needs to offer a catalog: manifests, and the packages that carry them.
//
// The same catalog and options give the same bytes, so the result can be checked in and reviewed.
package install

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/rollout"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// The names that the packages are pushed and installed under.
const (
	FunctionName      = "function-purlin"
	ConfigurationName = "configuration-purlin"
)

// A claim follows the newest revision of the Composition that has its channel's label.
const (
	LabelChannel   = rollout.LabelChannel
	DefaultChannel = rollout.Stable
	// NoChannel publishes a version that no claim gets until a rollout moves it there.
	NoChannel = "none"
)

// Options say what to generate.
type Options struct {
	// Files is the catalog's text, or nil for the built-in one.
	Files catalog.Files
	// Environment serves the namespaces that the catalog gives none.
	Environment string
	// Channel says which claims get this version. It defaults to DefaultChannel.
	Channel string
	// Tenants are the namespaces to prepare.
	Tenants []string

	// Registry, such as registry.example.com/platform, and Tag say where the artifacts will be. Without a registry,
	// none are built. Tag is also the catalog's version.
	Registry, Tag string
	Modules       modules.Finder
	// Binaries are the function's, by architecture. Without any, the Function package is left out.
	Binaries map[string][]byte
}

// A Package is all that is generated.
type Package struct {
	// Files holds each file, by its path below the output folder.
	Files     map[string][]byte
	Artifacts []Artifact
	// Version is the catalog's, as the status of a claim shows it.
	Version string
	// Notes say what the platform must still provide.
	Notes []string
}

// The files that the packages are built from.
const (
	functionMeta      = "function/crossplane.yaml"
	functionInput     = "function/input.yaml"
	configurationMeta = "configuration/crossplane.yaml"
	definitionFile    = "configuration/definition.yaml"
	compositionFile   = "configuration/composition.yaml"
)

// Generate returns the manifests and artifacts for a catalog.
func Generate(c *catalog.Catalog, o Options) (*Package, error) {
	o.Channel = cmp.Or(o.Channel, DefaultChannel)
	if err := o.check(c); err != nil {
		return nil, err
	}
	kinds, err := kindSchemas(c)
	if err != nil {
		return nil, err
	}
	p := &Package{Files: map[string][]byte{"render/schemas/kinds.json": kinds}}
	digests, err := p.buildSources(c, o)
	if err != nil {
		return nil, err
	}
	o.Files = o.Files.WithDigests(digests)
	p.Version = o.version()
	documents := map[string][]object{
		functionMeta:            {functionMetadata()},
		functionInput:           {inputCRD()},
		configurationMeta:       {configurationMetadata()},
		definitionFile:          {definition(c)},
		compositionFile:         {composition(o)},
		"render/function.yaml":  {localFunction()},
		"rbac/crossplane.yaml":  {crossplaneRole(c)},
		"rbac/editor.yaml":      {editorRole()},
		"rbac/approval.yaml":    approvalPolicy(),
		"rbac/composition.yaml": compositionPolicy(),
		"rbac/deletion.yaml":    deletionPolicies(),
		"rbac/rollout.yaml":     rolloutObjects(),
		"rbac/liqo.yaml":        liqoPolicies(c),
	}
	if o.Registry != "" {
		documents["install/configuration.yaml"] = []object{installation("Configuration", ConfigurationName, o)}
	}
	if o.Registry != "" && len(o.Binaries) > 0 {
		documents["install/function.yaml"] = functionInstallation(o)
	}
	for _, namespace := range o.Tenants {
		objects, notes, err := tenant(c, namespace, o)
		if err != nil {
			return nil, fmt.Errorf("cannot prepare tenant %s: %w", namespace, err)
		}
		documents["tenants/"+namespace+".yaml"], p.Notes = objects, append(p.Notes, notes...)
	}
	for path, docs := range documents {
		if p.Files[path], err = marshal(docs); err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	if err := p.addMonitoring(); err != nil || o.Registry == "" {
		return p, err
	}
	return p, p.build(o)
}

func (o Options) check(c *catalog.Catalog) error {
	if o.Environment != "" && !slices.Contains(c.Environments(), o.Environment) {
		return fmt.Errorf("the catalog has no environment %q; it has %s", o.Environment, strings.Join(c.Environments(), ", "))
	}
	for _, name := range append([]string{o.Channel}, o.Tenants...) {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("%q cannot name a channel or a namespace: use up to 63 lower-case letters, digits and hyphens", name)
		}
	}
	if len(validation.IsValidLabelValue(o.Tag)) > 0 {
		return fmt.Errorf("the tag %q cannot label the Composition: use up to 63 characters, and end in a letter or a digit", o.Tag)
	}
	return o.checkPlaceholders(c)
}

type object = map[string]any

func marshal(docs []object) ([]byte, error) {
	// The comment is part of the first document. Before it, "crossplane render" would take it for an empty one.
	var b bytes.Buffer
	comment := "# Generated by purlin package. Do not edit.\n"
	for _, doc := range docs {
		text, err := yaml.Marshal(doc)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&b, "---\n%s%s", comment, text)
		comment = ""
	}
	return b.Bytes(), nil
}
