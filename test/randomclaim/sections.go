package randomclaim

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/schema"
)

// addOtherSections adds infra entries, and the fields of a spec that hold no entries.
func (r *randomClaims) addOtherSections(spec map[string]any) {
	all := expand.Schema(r.catalog)
	infra, entry := spec["infra"].(map[string]any), all.Fields["infra"].Elem
	infra["spare"] = map[string]any{"bucket": map[string]any{}}
	for _, key := range []string{"one", "two", "three"} {
		chosen := r.choose(entry.Choice)
		fields := r.object(entry, "")
		for _, name := range entry.Choice {
			delete(fields, name)
		}
		fields[chosen] = r.value(entry.Fields[chosen], chosen)
		if params, ok := fields[chosen].(map[string]any); ok && chosen == "postgres" {
			params["subnetIds"] = []any{"a", "b"}
		}
		infra[key] = fields
	}
	for _, name := range all.FieldNames() {
		if name != "infra" && !slices.Contains(randomSections, name) && r.sets(name) {
			spec[name] = r.value(all.Fields[name], name)
		}
	}
}

// numbers returns the least that a field takes, the next, and the greatest.
func numbers(s *schema.Schema) []any {
	least, greatest := 1.0, 1000.0
	if s.Min != nil {
		least = s.Min.Value
	}
	if s.Max != nil {
		greatest = s.Max.Value
	}
	return []any{least, least + 1, greatest}
}

// sets decides whether an optional field is given.
func (r *randomClaims) sets(field string) bool {
	if r.favoured[field] {
		return r.IntN(20) < 19
	}
	return r.IntN(20) < r.density
}

func (r *randomClaims) bonus(field string) int {
	if r.favoured[field] {
		return 1
	}
	return 0
}

func (r *randomClaims) choose(fields []string) string {
	if favoured := slices.DeleteFunc(slices.Clone(fields), func(name string) bool { return !r.favoured[name] }); len(favoured) > 0 {
		fields = favoured
	}
	return fields[r.IntN(len(fields))]
}

// agreeing makes the fields of a selector fit each other, as chance seldom would.
func (r *randomClaims) agreeing(o map[string]any) map[string]any {
	if o["clusterSelector"] != nil && o["strategy"] == "Local" {
		o["strategy"] = "LocalAndRemote"
	}
	switch o["operator"] {
	case "In", "NotIn":
		o["values"] = []any{r.sample("labelValue", "")}
	case "Exists", "DoesNotExist":
		delete(o, "values")
	}
	return o
}
