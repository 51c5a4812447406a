package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/schema"
)

// The fields of a claim's spec.
const (
	appField        = "app"
	workersField    = "workers"
	jobsField       = "jobs"
	infraField      = "infra"
	manifestsField  = "manifests"
	offloadingField = "offloading"
	placementField  = "placement"
	// crossplaneField is Crossplane's own, and no part of the graph.
	crossplaneField = "crossplane"
)

// specSchema assembles the schema of a claim's spec from the catalog's parts.
func (c *Catalog) specSchema() *schema.Schema {
	entry := edit(c.templates[infraTemplate].spec, "")
	entry.Choice, entry.ChoiceRequired = append(slices.Sorted(maps.Keys(c.types)), "ref"), true
	for name, t := range c.types {
		entry.Fields[name] = edit(t.params, t.description)
	}
	fields := map[string]*schema.Schema{infraField: keyed(entry, "Infrastructure, by key. Its outputs are $(infra.<key>.<output>).")}

	if t := c.templates[serviceTemplate]; t != nil {
		fields[appField] = edit(t.spec, "The main workload. Its Deployment and Service take the claim's name.")
		fields[workersField] = keyed(inheriting(t.spec), "More workloads, by key.")
	}
	if t := c.templates[jobTemplate]; t != nil {
		fields[jobsField] = keyed(inheriting(t.spec), "Scheduled jobs, migrations and other runs, by key.")
	}
	if t := c.templates[manifestsTemplate]; t != nil {
		fields[manifestsField] = keyed(t.spec, "Manifests that Flux applies, by key.")
	}
	if t := c.templates[offloadingTemplate]; t != nil {
		fields[offloadingField], fields[placementField] = t.spec, t.placement
	}
	return &schema.Schema{Type: schema.Object, Description: "An app and the infrastructure that it needs.", Fields: fields}
}

// edit returns a copy of s whose fields may be changed.
func edit(s *schema.Schema, description string) *schema.Schema {
	out := *s
	out.Fields, out.Description = maps.Clone(s.Fields), cmp.Or(description, s.Description)
	return &out
}

func keyed(entry *schema.Schema, description string) *schema.Schema {
	return &schema.Schema{Type: schema.Object, Description: description, KeyFormat: "name", Elem: entry}
}

func inheriting(s *schema.Schema) *schema.Schema {
	s = edit(s, "")
	s.Fields["inherit"] = &schema.Schema{
		Type: schema.Boolean, Default: true,
		Description: "Take image, env, envFrom, files, access, and the pull and security settings from app.",
	}
	return s
}

// Schema describes the spec of this catalog's claims, as they are written: a
// field that may be wired, or that an environment may supply, is not required.
func (c *Catalog) Schema() *schema.Schema {
	s := c.spec
	for name, t := range c.types {
		wirable := map[string]any{}
		for param, f := range t.params.Fields {
			if f.Var != "" {
				wirable[param] = true
			}
		}
		s = relax(s, map[string]any{infraField: map[string]any{"*": map[string]any{name: wirable}}})
	}
	for _, env := range c.environments {
		d := env.Defaults
		infra := map[string]any{}
		maps.Copy(infra, d.Infra)
		for name, params := range d.Types {
			infra[name] = params
		}
		s = relax(s, map[string]any{
			appField: d.Workloads, workersField: map[string]any{"*": d.Workloads},
			jobsField: map[string]any{"*": d.Jobs}, infraField: map[string]any{"*": infra},
		})
	}
	return s
}

// relax returns s without the need to set what supplied holds. For a map, any
// key stands for all.
func relax(s *schema.Schema, supplied map[string]any) *schema.Schema {
	s = edit(s, "")
	for name, v := range supplied {
		inner, _ := v.(map[string]any)
		switch f, fixed := s.Fields[name]; {
		case fixed:
			s.Fields[name] = relax(f, inner)
			s.Fields[name].Required = false
		case s.Elem != nil:
			s.Elem = relax(s.Elem, inner)
		}
	}
	return s
}
