package expand

import (
	"cmp"
	"maps"

	"github.com/purlin-dev/purlin/composer/catalog"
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
	rollbackField   = "rollback"
	// crossplaneField is Crossplane's own, and no part of the graph.
	crossplaneField = "crossplane"
)

// specSchema assembles the schema of a claim's spec from the catalog's parts.
func specSchema(c *catalog.Catalog) *schema.Schema {
	entry := edit(c.Template(catalog.InfraTemplate).Spec, "")
	entry.Choice, entry.ChoiceRequired = nil, true
	for _, t := range c.Types() {
		params := *t.Params
		params.Description = cmp.Or(t.Description, params.Description)
		entry.Choice, entry.Fields[t.Name] = append(entry.Choice, t.Name), &params
	}
	entry.Choice = append(entry.Choice, "ref")
	fields := map[string]*schema.Schema{infraField: keyed(entry, "Infrastructure, by key. Its outputs are $(infra.<key>.<output>).")}

	if t := c.Template(catalog.ServiceTemplate); t != nil {
		fields[appField] = edit(t.Spec, "The main workload. Its Deployment and Service take the claim's name.")
		fields[workersField] = keyed(inheriting(t.Spec), "More workloads, by key.")
		fields[rollbackField] = &schema.Schema{
			Type: schema.Boolean, Default: false,
			Description: "When a release fails, return the app, the workers and the scheduled jobs to their last healthy versions together.",
		}
	}
	if t := c.Template(catalog.JobTemplate); t != nil {
		fields[jobsField] = keyed(inheriting(t.Spec), "Scheduled jobs, migrations and other runs, by key.")
	}
	if t := c.Template(catalog.ManifestsTemplate); t != nil {
		fields[manifestsField] = keyed(t.Spec, "Manifests that Flux applies, by key.")
	}
	if t := c.Template(catalog.OffloadingTemplate); t != nil {
		fields[offloadingField], fields[placementField] = t.Spec, t.Placement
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

// Schema describes the spec of a catalog's claims, as they are written: a
// field that may be wired, or that an environment may supply, is not required.
// A field that was renamed has each of its names.
func Schema(c *catalog.Catalog) *schema.Schema {
	s := specSchema(c)
	for _, t := range c.Types() {
		wirable := map[string]any{}
		for param, f := range t.Params.Fields {
			if f.Var != "" {
				wirable[param] = true
			}
		}
		s = relax(s, map[string]any{infraField: map[string]any{"*": map[string]any{t.Name: wirable}}})
	}
	for _, env := range c.DescribeEnvironments() {
		workloads := object(env.Defaults, catalog.WorkloadsScope)
		infra := map[string]any{}
		maps.Copy(infra, object(env.Defaults, catalog.InfraScope))
		maps.Copy(infra, object(env.Defaults, catalog.TypesScope))
		s = relax(s, map[string]any{
			appField: workloads, workersField: map[string]any{"*": workloads},
			jobsField: map[string]any{"*": object(env.Defaults, catalog.JobsScope)}, infraField: map[string]any{"*": infra},
		})
	}
	return s.WithFormerNames()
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
