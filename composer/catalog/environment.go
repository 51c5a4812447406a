package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/suggest"
	"github.com/purlin-dev/purlin/composer/schema"
)

// An environment is the part of std.#Environment that Go acts on.
type environment struct {
	Namespaces []string                   `json:"namespaces"`
	Cluster    string                     `json:"cluster"`
	Values     map[string]json.RawMessage `json:"values"`
	Defaults   struct {
		Types     map[string]map[string]any `json:"types"`
		Infra     map[string]any            `json:"infra"`
		Workloads map[string]any            `json:"workloads"`
		Jobs      map[string]any            `json:"jobs"`
	} `json:"defaults"`
	Floor struct {
		Approval       string `json:"approval"`
		DeletionPolicy string `json:"deletionPolicy"`
	} `json:"floor"`
	Types    *[]string                       `json:"types"`
	Sources  map[string]struct{ Open bool }  `json:"sources"`
	Backend  string                          `json:"backend"`
	Backends map[string]struct{ HCL string } `json:"backends"`
	Runner   struct {
		ServiceAccountName string   `json:"serviceAccountName"`
		Secrets            []string `json:"secrets"`
	} `json:"runner"`
	Routes struct{ Kind string }               `json:"routes"`
	Flux   struct{ ServiceAccountName string } `json:"flux"`

	name     string
	policies []policy
	// settings is the environment as templates see it, field by field.
	settings map[string]json.RawMessage
}

func (c *Catalog) newEnvironment(name string, v cue.Value) (*environment, error) {
	env := &environment{name: name, settings: map[string]json.RawMessage{}}
	err := eachField(v, func(key string, v cue.Value) (err error) {
		if key == "policy" {
			env.policies, err = c.readPolicies(v)
			return err
		}
		env.settings[key], err = v.MarshalJSON()
		return plain(err)
	})
	if err != nil {
		return nil, err
	}
	convert(env.settings, env)

	for _, pattern := range env.Namespaces {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, faultAt(field(v, "namespaces"), "%q is not a pattern such as *-prod", pattern)
		}
	}
	if _, ok := env.Backends[env.Backend]; !ok {
		return nil, faultAt(field(v, "backend"), "there is no backend %q%s", env.Backend, hint(env.Backend, env.Backends))
	}
	if env.Types != nil {
		for _, t := range *env.Types {
			if c.types[t] == nil {
				return nil, faultAt(field(v, "types"), "there is no type %q%s", t, hint(t, c.types))
			}
		}
	}
	return env, c.checkDefaults(env, field(v, "defaults"))
}

func (c *Catalog) checkDefaults(env *environment, v cue.Value) error {
	var ps claim.Problems
	check := func(s *schema.Schema, data map[string]any, at ...string) {
		if len(data) > 0 {
			s.Check(data, at, nil, &ps)
		}
	}
	for scope, data := range map[string]map[string]any{infraField: env.Defaults.Infra, "workloads": env.Defaults.Workloads, jobsField: env.Defaults.Jobs} {
		check(c.scopeSchema(scope), data, scope)
	}
	for name, data := range env.Defaults.Types {
		if c.types[name] == nil {
			ps.AddKey(claim.Path{"types", name}, "there is no such type%s", hint(name, c.types))
			continue
		}
		check(c.types[name].params, data, "types", name)
	}
	if env.Floor.Approval == manual && env.Defaults.Infra["approval"] == "Auto" {
		ps.Add(claim.Path{infraField, "approval"}, "is below the environment's floor; make it Manual, or remove it")
	}
	if env.Floor.DeletionPolicy == retain && env.Defaults.Infra["deletionPolicy"] == "Delete" {
		ps.Add(claim.Path{infraField, "deletionPolicy"}, "is below the environment's floor; make it Retain, or remove it")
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
	name := map[string]string{infraField: infraTemplate, "workloads": serviceTemplate, jobsField: jobTemplate}[scope]
	if t := c.templates[name]; t != nil {
		return t.spec
	}
	return &schema.Schema{Type: schema.Object}
}

var errAmbiguous = errors.New("matches more than one environment")

// environmentOf picks a namespace's environment. A name given for the whole
// cluster never overrules a pattern, or a claim could pick a laxer environment
// by picking another Composition.
func (c *Catalog) environmentOf(namespace, named string) (*environment, error) {
	var matches []string
	for _, name := range c.Environments() {
		if c.environments[name].takes(namespace) {
			matches = append(matches, name)
		}
	}
	switch {
	case named != "" && c.environments[named] == nil:
		return nil, fmt.Errorf("the catalog has no environment %q%s", named, hint(named, c.environments))
	case len(matches) > 1:
		return nil, fmt.Errorf("namespace %q %w (%s); the catalog must give it one", namespace, errAmbiguous, strings.Join(matches, ", "))
	case len(matches) == 1 && named != "" && named != matches[0]:
		return nil, fmt.Errorf("namespace %q belongs to environment %s, so it cannot use %s", namespace, matches[0], named)
	case len(matches) == 1:
		return c.environments[matches[0]], nil
	case named != "":
		return c.environments[named], nil
	}
	var offers []string
	for _, name := range c.Environments() {
		if patterns := c.environments[name].Namespaces; len(patterns) > 0 {
			offers = append(offers, fmt.Sprintf("; %s takes %s", name, strings.Join(patterns, ", ")))
		}
	}
	return nil, fmt.Errorf("namespace %q matches no environment of the catalog%s", namespace, strings.Join(offers, ""))
}

func (e *environment) takes(namespace string) bool {
	return slices.ContainsFunc(e.Namespaces, func(pattern string) bool {
		ok, _ := path.Match(pattern, namespace) // Patterns were checked on loading.
		return ok
	})
}

func (e *environment) offers(t *infraType) bool {
	if e.Types == nil {
		return !t.restricted
	}
	return slices.Contains(*e.Types, t.name)
}

// terraformOwn matches what tofu-controller and Terraform nodes keep in a
// namespace: state, plans, the runner's certificate, inputs and outputs.
var terraformOwn = regexp.MustCompile(`^(tfstate-|tfplan-|terraform-runner\.tls)|-[0-9a-f]{8}-(outputs$|inputs-)`)

// reserves reports whether the object is the platform's, so that no claim may
// name or make it.
func (e *environment) reserves(kind, name string) bool {
	switch kind {
	case "Secret":
		return terraformOwn.MatchString(name) || slices.Contains(e.Runner.Secrets, name)
	case "ConfigMap":
		return strings.HasPrefix(name, "tfplan-")
	case "ServiceAccount":
		return name == e.Runner.ServiceAccountName || name == e.Flux.ServiceAccountName
	}
	return false
}

// hint suggests one of a map's keys for an unknown word.
func hint[V any](word string, known map[string]V) string {
	return suggest.Hint(word, slices.Collect(maps.Keys(known)))
}
