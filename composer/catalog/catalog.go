package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"cuelang.org/go/cue"
	lru "github.com/hashicorp/golang-lru/v2"
)

// A Catalog is a loaded catalog. It is safe for concurrent use. Its callers share
// what it returns, and must not change that.
type Catalog struct {
	templates    map[string]*Template
	types        map[string]*Type
	identity     *Type
	environments map[string]*Environment

	// own is nil for the built-in catalog.
	own Files
	cue evaluators

	// A node whose input has not changed is not evaluated again. These also hold the stencils, or nil for one that failed.
	outputs   *lru.Cache[string, *Result]
	instances *lru.Cache[string, *Instance]
}

// cachedNodes holds a few of the largest claims.
const cachedNodes = 1024

// The keys of a catalog's templates. Infra stands at the top, the others under workloads.
const (
	ServiceTemplate    = "service"
	JobTemplate        = "job"
	ManifestsTemplate  = "manifests"
	OffloadingTemplate = "offloading"
	identityTemplate   = "identity"
	InfraTemplate      = "infra"
)

// Builtin returns the catalog that is embedded in the binary.
func Builtin() (*Catalog, error) { return builtin() }

var builtin = sync.OnceValues(func() (*Catalog, error) { return open(library()) })

// Load evaluates and checks a catalog. The time that this takes, like that of
// each evaluation, is the catalog's to choose: CUE cannot be interrupted.
func Load(files Files) (*Catalog, error) {
	if len(files) == 0 {
		return nil, errors.New("cannot load catalog: it has no .cue files")
	}
	c, err := open(files.WithLibrary())
	if err == nil {
		c.own = c.cue.files
	}
	return c, err
}

// Files returns the catalog's files with its library, or nil for the built-in catalog.
func (c *Catalog) Files() Files { return c.own }

func open(files Files) (*Catalog, error) {
	c := &Catalog{templates: map[string]*Template{}, types: map[string]*Type{}, environments: map[string]*Environment{}}
	c.outputs, _ = lru.New[string, *Result](cachedNodes) // New fails only on a size below one.
	c.instances, _ = lru.New[string, *Instance](cachedNodes)
	v, err := build(files)
	if err == nil {
		err = c.read(v)
	}
	if err == nil {
		err = c.readDigests(files)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load catalog: %w", err)
	}
	c.markStock(v, files)
	c.cue.files, c.cue.idle = files, []*evaluator{{root: v}}
	return c, nil
}

func (c *Catalog) read(v cue.Value) (err error) {
	if !field(v, InfraTemplate).Exists() {
		return errors.New("it does not embed std.#Catalog")
	}
	if c.templates[InfraTemplate], err = newTemplate(field(v, InfraTemplate)); err != nil {
		return err
	}
	envs := environmentInputs(v)
	err = errors.Join(
		onlyFields(v, "workloads", "types", "environments", InfraTemplate),
		onlyFields(field(v, "workloads"), ServiceTemplate, JobTemplate, ManifestsTemplate, OffloadingTemplate, identityTemplate),
		entriesFit(v, "types"),
		entriesFit(v, "environments"),
		identityFits(v),
		eachField(field(v, "workloads"), func(name string, v cue.Value) error { return c.readWorkload(name, v, envs) }),
		eachField(field(v, "types"), func(name string, v cue.Value) error { return c.readType(name, v, envs) }),
	)
	if err != nil {
		return err
	}
	err = eachField(field(v, "environments"), func(name string, v cue.Value) (err error) {
		c.environments[name], err = c.newEnvironment(name, v)
		return err
	})
	if err != nil {
		return err
	}
	if len(c.environments) == 0 {
		return errors.New("it has no environment; add one, or take `environments: std.environments`")
	}
	for _, t := range c.types {
		t.Environments = slices.DeleteFunc(c.Environments(), func(name string) bool { return !c.environments[name].offers(t) })
	}
	return nil
}

func (c *Catalog) readWorkload(name string, v cue.Value, envs []EnvironmentInput) (err error) {
	if name == identityTemplate {
		c.identity, err = newType(name, v, envs)
		return err
	}
	c.templates[name], err = newTemplate(v)
	return err
}

func (c *Catalog) readType(name string, v cue.Value, envs []EnvironmentInput) (err error) {
	if _, taken := c.templates[InfraTemplate].Spec.Fields[name]; taken || slices.Contains(reservedTypeNames, name) {
		return faultAt(v, "a type cannot take this name, which is kept for a field beside the type")
	}
	if !typeName.MatchString(name) {
		return faultAt(v, "a type's name is letters and digits, and starts in lower case")
	}
	c.types[name], err = newType(name, v, envs)
	return err
}

// Template returns one of the catalog's templates, or nil.
func (c *Catalog) Template(key string) *Template { return c.templates[key] }

// Identity returns the type that grants the workloads their access, or nil.
func (c *Catalog) Identity() *Type { return c.identity }

// Types returns the catalog's infrastructure types, by name.
func (c *Catalog) Types() []Type {
	types := make([]Type, 0, len(c.types))
	for _, name := range sortedKeys(c.types) {
		types = append(types, *c.types[name])
	}
	return types
}

// DescribeEnvironments returns the catalog's environments, by name.
func (c *Catalog) DescribeEnvironments() []Environment {
	all := make([]Environment, 0, len(c.environments))
	for _, name := range c.Environments() {
		all = append(all, *c.environments[name])
	}
	return all
}

// SameText reports whether two catalogs have the same files, the library's among them.
func (c *Catalog) SameText(other *Catalog) bool { return maps.Equal(c.cue.files, other.cue.files) }

// Environments returns the names of the catalog's environments, sorted.
func (c *Catalog) Environments() []string { return slices.Sorted(maps.Keys(c.environments)) }
