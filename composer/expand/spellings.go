package expand

import (
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
)

// A spelling is a value that a field of a workload takes in effect, and where the claim says so.
type spelling struct {
	value any
	at    claim.Path
}

// spellings holds, by field, the values that a policy must see in place of what is written there.
type spellings map[string][]spelling

// spellingsOf finds the fields of a workload that other fields set or override.
func spellingsOf(e *entry) spellings {
	s := spellings{}
	if port, ports := e.data["port"], e.schema.Fields["ports"]; port != nil && ports != nil {
		s.add("ports", ports.WithDefaults(map[string]any{"http": map[string]any{"port": port}}), claim.Path{"port"})
	}
	ports := object(e.data, "ports")
	for _, name := range sortedKeys(ports) {
		s.add("port", object(ports, name)["port"], claim.Path{"ports", name, "port"})
	}
	for _, routes := range routeSpellings(object(e.data, "routes")) {
		s.add("routes", routes, claim.Path{"routes"})
	}
	for _, end := range []string{"min", "max"} {
		s.add("replicas", object(e.data, "autoscaling")[end], claim.Path{"autoscaling", end})
	}
	waves, _ := object(e.data, "rollout")["waves"].([]any)
	for i, item := range waves {
		wave, _ := item.(map[string]any)
		for _, name := range []string{"replicas", placementField} {
			if wave[name] != nil {
				s.add(name, wave[name], claim.Path{"rollout", "waves"}.Index(i).Field(name))
			} else {
				s.add(name, e.data[name], claim.Path{name})
			}
		}
	}
	return s
}

// routeSpellings returns the routes once for each prefix, each route with both path and paths.
func routeSpellings(routes map[string]any) []map[string]any {
	var all []map[string]any
	for i, more := 0, len(routes) > 0; more; i++ {
		more = false
		spelt := map[string]any{}
		for name := range routes {
			route := maps.Clone(object(routes, name))
			paths, _ := route["paths"].([]any)
			if len(paths) == 0 && route["path"] != nil {
				paths = []any{route["path"]}
			}
			if len(paths) > 0 {
				route["path"], route["paths"] = paths[min(i, len(paths)-1)], paths
			}
			spelt[name], more = route, more || i+1 < len(paths)
		}
		all = append(all, spelt)
	}
	return all
}

func (s spellings) add(name string, value any, at claim.Path) {
	if value != nil {
		s[name] = append(s[name], spelling{value, at})
	}
}

// A view is an entry's data with one value for each field that has several.
type view struct {
	data map[string]any
	from map[string]claim.Path
}

// views returns enough of them to show each value of the fields that matter. The nth view has each
// field's nth value, or its last, so a wave's fields stay together and the work is not multiplied.
func (s spellings) views(data map[string]any, matters func(name string) bool) []view {
	names := slices.DeleteFunc(sortedKeys(s), func(name string) bool { return !matters(name) })
	count := 1
	for _, name := range names {
		count = max(count, len(s[name]))
	}
	views := make([]view, count)
	for i := range views {
		views[i] = view{maps.Clone(data), map[string]claim.Path{}}
		for _, name := range names {
			one := s[name][min(i, len(s[name])-1)]
			views[i].data[name], views[i].from[name] = one.value, one.at
		}
	}
	return views
}

// written returns where the claim sets a field of the view.
func (v view) written(field claim.Path) claim.Path {
	if len(field) > 0 && v.from[field[0]] != nil && !slices.Equal(v.from[field[0]], field[:1]) {
		return v.from[field[0]]
	}
	return field
}
