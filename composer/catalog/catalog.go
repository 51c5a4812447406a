package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"cuelang.org/go/cue"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/purlin-dev/purlin/composer/schema"
)

// A Catalog expands claims. It is safe for concurrent use.
type Catalog struct {
	templates    map[string]*template
	types        map[string]*infraType
	identity     *infraType
	environments map[string]*environment
	spec         *schema.Schema

	cue evaluators

	// An edit to a claim evaluates only the nodes that it changed.
	outputs   *lru.Cache[string, *output]
	instances *lru.Cache[string, *instance]
}

// cachedNodes holds a few of the largest claims.
const cachedNodes = 1024

// The keys of a catalog's templates. Infra stands at the top, the others under workloads.
const (
	serviceTemplate    = "service"
	jobTemplate        = "job"
	manifestsTemplate  = "manifests"
	offloadingTemplate = "offloading"
	identityTemplate   = "identity"
	infraTemplate      = "infra"
)

// Builtin returns the catalog that is embedded in the binary.
func Builtin() (*Catalog, error) { return builtin() }

var builtin = sync.OnceValues(func() (*Catalog, error) { return open(library()) })

// Load evaluates and checks a catalog. The time that this takes, like that of
// Expand, is the catalog's to choose: CUE cannot be interrupted.
func Load(files Files) (*Catalog, error) {
	if len(files) == 0 {
		return nil, errors.New("cannot load catalog: it has no .cue files")
	}
	return open(files.WithLibrary())
}

func open(files Files) (*Catalog, error) {
	c := &Catalog{templates: map[string]*template{}, types: map[string]*infraType{}, environments: map[string]*environment{}}
	c.outputs, _ = lru.New[string, *output](cachedNodes) // New fails only on a size below one.
	c.instances, _ = lru.New[string, *instance](cachedNodes)
	v, err := build(files)
	if err == nil {
		err = c.read(v)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load catalog: %w", err)
	}
	c.cue.files, c.cue.idle = files, []*evaluator{{root: v}}
	return c, nil
}

func (c *Catalog) read(v cue.Value) (err error) {
	if !field(v, infraTemplate).Exists() {
		return errors.New("it does not embed std.#Catalog")
	}
	if c.templates[infraTemplate], err = newTemplate(field(v, infraTemplate)); err != nil {
		return err
	}
	err = errors.Join(
		onlyFields(v, "workloads", "types", "environments", infraTemplate),
		onlyFields(field(v, "workloads"), serviceTemplate, jobTemplate, manifestsTemplate, offloadingTemplate, identityTemplate),
		entriesFit(v, "types"),
		entriesFit(v, "environments"),
		eachField(field(v, "workloads"), c.readWorkload),
		eachField(field(v, "types"), c.readType),
	)
	if err != nil {
		return err
	}
	c.spec = c.specSchema()
	err = eachField(field(v, "environments"), func(name string, v cue.Value) (err error) {
		c.environments[name], err = c.newEnvironment(name, v)
		return err
	})
	if err == nil && len(c.environments) == 0 {
		return errors.New("it has no environment; add one, or take `environments: std.environments`")
	}
	return err
}

func (c *Catalog) readWorkload(name string, v cue.Value) (err error) {
	if name == identityTemplate {
		c.identity, err = newType(name, v)
		return err
	}
	c.templates[name], err = newTemplate(v)
	return err
}

func (c *Catalog) readType(name string, v cue.Value) (err error) {
	if _, taken := c.templates[infraTemplate].spec.Fields[name]; taken || slices.Contains(reservedTypeNames, name) {
		return faultAt(v, "a type cannot take this name, which is kept for a field beside the type")
	}
	if !typeName.MatchString(name) {
		return faultAt(v, "a type's name is letters and digits, and starts in lower case")
	}
	c.types[name], err = newType(name, v)
	return err
}

// Environments returns the names of the catalog's environments, sorted.
func (c *Catalog) Environments() []string { return slices.Sorted(maps.Keys(c.environments)) }

func field(v cue.Value, name string) cue.Value { return v.LookupPath(cue.MakePath(cue.Str(name))) }

func definition(name string) cue.Path { return cue.MakePath(cue.Def(name)) }

// eachField calls fn for every field of v, and returns all their errors.
func eachField(v cue.Value, fn func(name string, v cue.Value) error) error {
	it, err := v.Fields()
	if err != nil && v.Err() == nil && v.IncompleteKind() == cue.StructKind {
		return faultAt(v, "is a choice between structs, and must be one; in a policy, write a | b as matchN(>0, [a, b])")
	}
	if err != nil {
		return plain(err)
	}
	var errs []error
	for it.Next() {
		errs = append(errs, fn(it.Selector().Unquoted(), it.Value()))
	}
	return errors.Join(errs...)
}
