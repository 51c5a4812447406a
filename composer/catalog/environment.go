package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// The scopes of an environment's defaults and policies, as in std.#Scopes.
const (
	TypesScope     = "types"
	InfraScope     = "infra"
	WorkloadsScope = "workloads"
	JobsScope      = "jobs"
)

// An Environment is the part of a std.#Environment that Go acts on.
type Environment struct {
	Name       string         `json:"-"`
	Namespaces []string       `json:"namespaces"`
	InsteadOf  string         `json:"insteadOf"`
	Cluster    string         `json:"cluster"`
	Values     map[string]any `json:"values"`
	// RawValues holds Values as JSON, with numbers as they are spelt.
	RawValues map[string]json.RawMessage `json:"-"`
	// Defaults holds data by scope.
	Defaults map[string]any `json:"defaults"`
	Floor    struct {
		Approval       string `json:"approval"`
		DeletionPolicy string `json:"deletionPolicy"`
	} `json:"floor"`
	Policies []Policy `json:"-"`
	// Rates holds a monthly price for each type, or what its formula reads.
	Rates    map[string]json.RawMessage `json:"rates"`
	Currency string                     `json:"currency"`
	// Types is nil unless the environment lists what it offers. See [Type.Environments].
	Types    *[]string           `json:"types"`
	Sources  map[string]Source   `json:"sources"`
	Imports  map[string][]string `json:"imports"`
	Backend  string              `json:"backend"`
	Backends map[string]struct {
		HCL string `json:"hcl"`
	} `json:"backends"`
	Runner struct {
		ServiceAccountName string   `json:"serviceAccountName"`
		Secrets            []string `json:"secrets"`
		ProviderMirror     string   `json:"providerMirror"`
		Controller         struct {
			Namespace string            `json:"namespace"`
			Labels    map[string]string `json:"labels"`
		} `json:"controller"`
	} `json:"runner"`
	Routes struct {
		Kind     string         `json:"kind"`
		Internal map[string]any `json:"internal"`
	} `json:"routes"`
	// Expose and Pools hold what is on offer, by name.
	Expose  map[string]map[string]any `json:"expose"`
	Pools   map[string]map[string]any `json:"pools"`
	Metrics struct {
		Kind string `json:"kind"`
	} `json:"metrics"`
	PodPatch struct {
		Allow []string `json:"allow"`
	} `json:"podPatch"`
	Flux struct {
		ServiceAccountName string `json:"serviceAccountName"`
	} `json:"flux"`

	Tenants Tenants `json:"tenants"`
	// Labels holds those that one Namespace gives its objects. See [Environment.For].
	Labels map[string]string `json:"-"`

	// AddOns is in the order of their names.
	AddOns []*AddOn `json:"-"`

	// settings is the environment as templates see it, field by field.
	settings map[string]json.RawMessage
}

// A Source is a Flux source that holds modules.
type Source struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Open      bool   `json:"open"`
	Digest    string `json:"digest"`
}

func (c *Catalog) newEnvironment(name string, v cue.Value) (*Environment, error) {
	env := &Environment{Name: name, settings: map[string]json.RawMessage{}}
	err := eachField(v, func(key string, v cue.Value) (err error) {
		if key == addOnsField {
			return nil
		}
		if key == "policy" {
			env.Policies, err = c.readPolicies(v)
			return err
		}
		env.settings[key], err = v.MarshalJSON()
		return plain(err)
	})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(json.Unmarshal(ref.Marshal(env.settings), env), json.Unmarshal(env.settings["values"], &env.RawValues)); err != nil {
		return nil, faultAt(v, "%v", err)
	}

	for _, pattern := range env.Namespaces {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, faultAt(field(v, "namespaces"), "%q is not a pattern such as *-prod", pattern)
		}
	}
	for _, name := range sortedKeys(env.Imports) {
		if c.types[name] == nil {
			return nil, faultAt(field(v, "imports"), "there is no type %q%s", name, hint(name, c.types))
		}
		for _, pattern := range env.Imports[name] {
			if _, err := path.Match(pattern, ""); err != nil {
				return nil, faultAt(field(v, "imports"), "%q is not a pattern such as {namespace}-*", pattern)
			}
		}
	}
	if err := env.readAddOns(field(v, addOnsField)); err != nil {
		return nil, err
	}
	if _, ok := env.Backends[env.Backend]; !ok {
		return nil, faultAt(field(v, "backend"), "there is no backend %q%s", env.Backend, hint(env.Backend, env.Backends))
	}
	for _, name := range sortedKeys(env.Sources) {
		switch s := env.Sources[name]; {
		case s.Digest == "":
		case s.Kind == "Bucket" || s.Namespace != "":
			return nil, faultAt(field(v, "sources"), "%s cannot have a digest: only an OCIRepository or a GitRepository in the claim's namespace can be pinned", name)
		case s.Kind == graph.OCIRepository && !strings.HasPrefix(s.Digest, "sha256:"):
			return nil, faultAt(field(v, "sources"), "%s is an OCIRepository, so its digest starts with sha256:; for a commit, set kind: \"GitRepository\"", name)
		}
	}
	if env.Types != nil {
		for _, t := range *env.Types {
			if c.types[t] == nil {
				return nil, faultAt(field(v, "types"), "there is no type %q%s", t, hint(t, c.types))
			}
		}
	}
	return env, cmp.Or(env.Tenants.check(field(v, "tenants")), c.checkDefaults(env, field(v, "defaults")), c.checkRates(field(v, "rates")))
}

func (c *Catalog) checkDefaults(env *Environment, v cue.Value) error {
	var ps claim.Problems
	check := func(s *schema.Schema, data map[string]any, at ...string) {
		if len(data) > 0 {
			s.Check(data, at, nil, &ps)
		}
	}
	for _, scope := range []string{InfraScope, WorkloadsScope, JobsScope} {
		check(c.scopeSchema(scope), object(env.Defaults, scope), scope)
	}
	types, infra := object(env.Defaults, TypesScope), object(env.Defaults, InfraScope)
	for name := range types {
		if c.types[name] == nil {
			ps.AddKey(claim.Path{TypesScope, name}, "there is no such type%s", hint(name, c.types))
			continue
		}
		check(c.types[name].Params, object(types, name), TypesScope, name)
	}
	if env.Floor.Approval == "Manual" && infra["approval"] == "Auto" {
		ps.Add(claim.Path{InfraScope, "approval"}, "is below the environment's floor; make it Manual, or remove it")
	}
	if env.Floor.DeletionPolicy == "Retain" && infra["deletionPolicy"] == "Delete" {
		ps.Add(claim.Path{InfraScope, "deletionPolicy"}, "is below the environment's floor; make it Retain, or remove it")
	}
	errs := make([]error, len(ps))
	for i, p := range ps {
		at := v
		for _, name := range p.Path {
			if next := field(at, name); next.Exists() {
				at = next
			}
		}
		errs[i] = faultAt(at, "%s", p.Message)
	}
	return errors.Join(errs...)
}

// scopeSchema returns the schema behind a field of std.#Scopes other than types.
func (c *Catalog) scopeSchema(scope string) *schema.Schema {
	name := map[string]string{InfraScope: InfraTemplate, WorkloadsScope: ServiceTemplate, JobsScope: JobTemplate}[scope]
	if t := c.templates[name]; t != nil {
		return t.Spec
	}
	return &schema.Schema{Type: schema.Object}
}

// ErrAmbiguous is the catalog's fault of giving a namespace two environments.
var ErrAmbiguous = errors.New("matches more than one environment")

// EnvironmentOf picks the environment with a namespace's most specific pattern. A name given for the whole
// cluster never overrules a pattern, or a claim could pick a laxer environment
// by picking another Composition, unless the catalog says so with insteadOf.
func (c *Catalog) EnvironmentOf(namespace, named string) (Environment, error) {
	matches := c.takers(namespace)
	switch {
	case named != "" && c.environments[named] == nil:
		return Environment{}, fmt.Errorf("the catalog has no environment %q%s", named, hint(named, c.environments))
	case len(matches) > 1:
		return Environment{}, fmt.Errorf("namespace %q %w (%s); the catalog must give it one, by its name or by a pattern that lies within the others", namespace, ErrAmbiguous, strings.Join(matches, ", "))
	case len(matches) == 1 && named != "" && c.environments[named].InsteadOf == matches[0]:
		return *c.environments[named], nil
	case len(matches) == 1 && named != "" && named != matches[0]:
		return Environment{}, fmt.Errorf("namespace %q belongs to environment %s, so it cannot use %s", namespace, matches[0], named)
	case len(matches) == 1:
		return *c.environments[matches[0]], nil
	case named != "":
		return *c.environments[named], nil
	}
	var offers []string
	for _, name := range c.Environments() {
		if patterns := c.environments[name].Namespaces; len(patterns) > 0 {
			offers = append(offers, fmt.Sprintf("; %s takes %s", name, strings.Join(patterns, ", ")))
		}
	}
	return Environment{}, fmt.Errorf("namespace %q matches no environment of the catalog%s", namespace, strings.Join(offers, ""))
}

// EnvironmentsInUse returns those that some namespace can have where the given one, if any, is named for the cluster.
func (c *Catalog) EnvironmentsInUse(named string) []Environment {
	return slices.DeleteFunc(c.DescribeEnvironments(), func(e Environment) bool {
		replaced := c.environments[named] != nil && c.environments[named].InsteadOf == e.Name
		return e.Name != named && (replaced || len(e.Namespaces) == 0)
	})
}

// RunsTerraform reports whether a claim can run a module here.
func (e *Environment) RunsTerraform() bool { return len(e.Sources) > 0 }

func (e *Environment) offers(t *Type) bool {
	if e.Types == nil {
		return !t.restricted[e.Name]
	}
	return slices.Contains(*e.Types, t.Name)
}

// AllowsPatch reports whether a podPatch may set a field, such as containers.workingDir.
func (e *Environment) AllowsPatch(field string) bool {
	return slices.ContainsFunc(e.PodPatch.Allow, func(allowed string) bool { return strings.HasPrefix(field+".", allowed+".") })
}
