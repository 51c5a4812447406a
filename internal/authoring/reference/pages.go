package reference

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/schema"
	"github.com/purlin-dev/purlin/internal/cli/spell"
)

func indexPage(spec *schema.Schema, types []catalog.Type) []byte {
	p := newPage(claim.Kind + " reference")
	var sections, offers [][]string
	for _, name := range spec.FieldNames() {
		sections = append(sections, []string{fmt.Sprintf("[`spec.%[1]s`](%[1]s.md)", name), prose(spec.Fields[name].Description)})
	}
	for _, t := range types {
		offers = append(offers, []string{fmt.Sprintf("[`%s`](%s)", t.Name, typePath(t.Name)), prose(t.Description), offeredIn(t)})
	}
	p.table([]string{"Field", "Description"}, sections)
	p.heading("Infrastructure types")
	p.table([]string{"Type", "Description", "Environments"}, offers)
	p.paragraph("A claim's namespace decides its [environment](environments.md), and so its defaults and policies.")
	p.heading("Editors")
	p.paragraph(fmt.Sprintf("For completion and checks, start a claim with the path or address of [%[1]s](%[1]s):", SchemaFile))
	p.paragraph("```yaml\n# yaml-language-server: $schema=" + SchemaFile + "\n```")
	return p.Bytes()
}

func offeredIn(t catalog.Type) string { return cmp.Or(codes(t.Environments), "none") }

// sectionPage describes one field of the spec. It leaves out the types, and what is the same as in app.
func sectionPage(spec *schema.Schema, name string, types []catalog.Type) []byte {
	section, title := spec.Fields[name], "spec."+name
	entry := section
	if section.Elem != nil {
		entry, title = section.Elem, title+".<key>"
	}
	p := newPage(code(title))
	p.paragraph(sentences(prose(section.Description), choice(entry)))

	var rows [][]string
	var shared []string
	for _, field := range entry.FieldNames() {
		switch app := spec.Fields["app"]; {
		case name == "infra" && slices.ContainsFunc(types, func(t catalog.Type) bool { return t.Name == field }):
		case app != nil && (name == "workers" || name == "jobs") && reflect.DeepEqual(app.Fields[field], entry.Fields[field]):
			shared = append(shared, field)
		default:
			rows = append(rows, fieldRows(field, entry.Fields[field])...)
		}
	}
	p.table(fieldColumns, rows)
	if len(shared) > 0 {
		p.paragraph("As in [`spec.app`](app.md): " + codes(shared) + ".")
	}
	if name == "infra" {
		p.paragraph("Each type has [a page of its own](README.md#infrastructure-types).")
	}
	return p.Bytes()
}

func typePage(t catalog.Type, environments []catalog.Environment, makes []string) []byte {
	p := newPage(code(t.Name))
	p.paragraph(sentences(prose(t.Params.Deprecation()), prose(t.Description)))
	p.paragraph(fmt.Sprintf("Written as `spec.infra.<key>.%s`, beside [the fields that all types have](../infra.md). Environments: %s.", t.Name, offeredIn(t)))
	p.paragraph(sentences(makes...))

	var params, outputs [][]string
	for _, name := range t.Params.FieldNames() {
		var notes []string
		if t.Params.Fields[name].Var != "" {
			notes = append(notes, "Can be wired.")
		}
		for _, env := range environments {
			if v := resource.Object(env.Defaults).Get("types", t.Name, name); v != nil {
				notes = append(notes, fmt.Sprintf("In %s it defaults to %s.", env.Name, code(spell.JSON(v))))
			}
		}
		params = append(params, fieldRows(name, t.Params.Fields[name], notes...)...)
	}
	for _, o := range t.Outputs {
		outputs = append(outputs, []string{code(o.Name), sentences(prose(o.Description), map[bool]string{true: "Sensitive."}[o.Sensitive])})
	}
	if len(params) > 0 {
		p.heading("Parameters")
		p.table(fieldColumns, params)
	}
	if len(outputs) > 0 {
		p.heading("Outputs")
		p.paragraph("Refer to one as `$(infra.<key>.<output>)`.")
		p.table([]string{"Output", "Description"}, outputs)
	}
	if len(t.Access) > 0 {
		p.heading("Access")
		p.paragraph("A workload's `access` may ask for " + codes(t.Access) + ".")
	}
	return p.Bytes()
}

func environmentsPage(environments []catalog.Environment, types []catalog.Type) []byte {
	p := newPage("Environments")
	for _, env := range environments {
		var offered, open []string
		for _, t := range types {
			if slices.Contains(t.Environments, env.Name) {
				offered = append(offered, t.Name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(env.Sources)) {
			if env.Sources[name].Open {
				open = append(open, name)
			}
		}
		whenNamed := "those that no other takes, if the platform names it"
		if env.InsteadOf != "" {
			whenNamed = "those of " + code(env.InsteadOf) + ", if the platform names it"
		}
		p.heading(code(env.Name))
		p.table([]string{"Setting", "Value"}, [][]string{
			{"Namespaces", cmp.Or(codes(env.Namespaces), whenNamed)},
			{"Types", cmp.Or(codes(offered), "none")},
			{"Least `approval`", code(env.Floor.Approval)},
			{"Least `deletionPolicy`", code(env.Floor.DeletionPolicy)},
			{"State backends", codes(slices.Sorted(maps.Keys(env.Backends))) + "; new state goes to " + code(env.Backend)},
			{"Sources open to claims", cmp.Or(codes(open), "none")},
		})
		var values, policies [][]string
		for _, name := range slices.Sorted(maps.Keys(env.Values)) {
			values = append(values, []string{code("$(env." + name + ")"), code(spell.JSON(env.Values[name]))})
		}
		for _, policy := range env.Policies {
			policies = append(policies, policyRow(policy))
		}
		p.table([]string{"Add-on", "Description", "Applies to", "`manifests`"}, addOnRows(env))
		p.table([]string{"Reference", "Value"}, values)
		p.table([]string{"Set on the Namespace", "Gives", "Required"}, tenantRows(env))
		p.table([]string{"Default for", "Value"}, leaves(nil, env.Defaults))
		p.table([]string{"Policy", "Rule"}, policies)
		p.table([]string{"Monthly rate", cmp.Or(env.Currency, "Value")}, rateRows(env))
	}
	return p.Bytes()
}

func leaves(at claim.Path, v any) [][]string {
	fields, ok := v.(map[string]any)
	if !ok {
		return [][]string{{code(at.String()), code(spell.JSON(v))}}
	}
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		rows = append(rows, leaves(at.Field(name), fields[name])...)
	}
	return rows
}
