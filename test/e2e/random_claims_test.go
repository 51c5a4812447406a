//go:build e2e

package e2e

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/schema"
)

var randomSections = []string{"app", "workers", "jobs", "manifests"}

// fieldGroup counts the app and the workers as one, since they have one schema.
func fieldGroup(section string) string { return strings.Replace(section, "workers", "app", 1) }

// samples holds values by format, or else by field name. Many are at the edge of what Kubernetes takes, or beyond it:
// those are for vet to refuse.
var samples = map[string][]any{
	"name":           {"a", "b", "app", "canary", "a-b", strings.Repeat("n", 40)},
	"image":          {"web:1", "ghcr.io/acme/web@sha256:" + strings.Repeat("0", 64)},
	"objectName":     {"given", "a.b", strings.Repeat("o", 253)},
	"secretName":     {"given", "a.b", strings.Repeat("s", 253)},
	"configName":     {"given", "a.b"},
	"serviceAccount": {"given", "a.b"},
	"host":           {"example.com", "*.example.com", "localhost", "1.2.3", strings.Repeat("h", 64) + ".example.com"},
	"envName":        {"A", "B", "a.b-c", "_", strings.Repeat("E", 200)},
	"variable":       {"A", "_b"},
	"urlPath":        {"/", "/healthz", "/a?b=c", "/100%"},
	"routePath":      {"/api", "/api/v1", "/a%20b", "/", "/a", "/a/", "/a/./b", "/a/.", "/a%2Fb", "/a?b=c", "/a#b", "/é", "/100%", "/" + strings.Repeat("p", 1024)},
	"absolutePath":   {"/a", "/a/", "/a/b", "/c", "/d", "/etc/a b"},
	"relativePath":   {"./", "a/b", "."},
	"duration":       {"1s", "1.5s", "90s", "1h30m", "168h"},
	"delay":          {"0s", "0.5s", "90s", "1h30m", "168h"},
	"cron":           {"0 6 * * *", "@hourly", "@every 90s", "*/5 * ? * MON"},
	"timeZone":       {"UTC", "Europe/Berlin", "Etc/GMT+1", "Europe//Berlin"},
	"labelKey": {
		"tier", "example.com/tier", "platform.purlin.dev/track", "topology.kubernetes.io/region", "app.kubernetes.io/name", "job-name", "batch.kubernetes.io/controller-uid",
		"pod-template-hash", "kubernetes.io/ingress.class", "controller.kubernetes.io/pod-deletion-cost",
		"container.apparmor.security.beta.kubernetes.io/app", "seccomp.security.alpha.kubernetes.io/pod",
	},
	"labelValue":   {"", "a", "A_b.c", strings.Repeat("v", 63)},
	"portName":     {"http", "http", "http", "grpc", "a-1"},
	"resourceName": {"cpu", "cpu", "cpu", "memory", "memory", "memory", "ephemeral-storage", "example.com/gpu", "hugepages-2Mi", "hugepages-x", "kubernetes.io/x"},
	"quantity":     {0.0, 1.0, "250m", "512Mi", "1e3", "0.1m", "+1"},
	"share":        {0.0, 1.0, "25%", "100%", "2"},

	"port":      {"http", "grpc"},
	"dependsOn": {"infra.assets", "app"},
	"access":    {"read", "readWrite"},
	"":          {"", "text", "two\nlines", "$(infra.assets.name)", "a $(claim.name)", "$(secrets.given.key)", "$(configs.given.key)", "$(pod.name)", "$(A)"},
}

// randomClaims fills a catalog's schema with random values.
type randomClaims struct {
	*rand.Rand
	catalog *catalog.Catalog
}

// valid returns a claim and its graph, by removing from a random claim whatever vet objects to. The graph is nil if
// that leads nowhere.
func (r *randomClaims) valid(environment string) (claim.Claim, *graph.Graph) {
	cl := claim.Claim{Name: []string{"web", strings.Repeat("c", 63)}[r.IntN(2)], Namespace: "admitted", Spec: map[string]any{
		"infra": map[string]any{"assets": map[string]any{"bucket": map[string]any{}}},
	}}
	for _, section := range randomSections {
		s := r.catalog.Schema().Fields[section]
		if s.Elem != nil {
			cl.Spec[section] = map[string]any{section[:1] + r.sample("name", "").(string)[1:]: r.value(s.Elem, section)}
			continue
		}
		cl.Spec[section] = r.value(s, section)
	}
	// Too little is valid without an image, or without ports for probes and routes to name.
	app := cl.Spec["app"].(map[string]any)
	app["image"] = "web:1"
	delete(app, "port")
	app["ports"] = map[string]any{"http": map[string]any{"port": 80.0}, "grpc": r.value(r.catalog.Schema().Fields["app"].Fields["ports"].Elem, "")}
	for range 20 {
		g, err := r.catalog.Expand(cl, environment)
		problems, _ := errors.AsType[claim.Problems](err)
		if len(problems) == 0 {
			return cl, g
		}
		for _, p := range slices.Backward(problems) {
			if len(p.Path) > 1 && p.Path[0] == "spec" {
				without(cl.Spec, p.Path[1:])
			}
		}
	}
	return cl, nil
}

// without removes the value at a path, or else the nearest one on the way to it.
func without(v any, path []string) (rest any, removed bool) {
	switch v := v.(type) {
	case map[string]any:
		child, ok := v[path[0]]
		if ok && len(path) > 1 {
			if v[path[0]], removed = without(child, path[1:]); removed {
				return v, true
			}
		}
		delete(v, path[0])
		return v, ok
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(v) {
			return slices.Delete(v, i, i+1), true
		}
	}
	return v, false
}

func (r *randomClaims) sample(format, field string) any {
	for _, key := range []string{format, field, ""} {
		if pool := samples[key]; pool != nil && (key != "" || format == "" && samples[field] == nil) {
			return pool[r.IntN(len(pool))]
		}
	}
	panic("there are no samples of the format " + format)
}

func (r *randomClaims) value(s *schema.Schema, field string) any {
	switch {
	case len(s.Enum) > 0:
		return s.Enum[r.IntN(len(s.Enum))]
	case s.Type == schema.Boolean:
		return r.IntN(2) == 0
	case s.Type == schema.Integer:
		return []float64{s.Min.Value, s.Min.Value + 1, s.Max.Value}[r.IntN(3)]
	case s.Type == schema.Array:
		items := []any{}
		for range r.IntN(3) {
			items = append(items, r.value(s.Elem, field))
		}
		return items
	case s.Type == schema.Object:
		return r.object(s, field)
	}
	return r.sample(s.Format, field)
}

func (r *randomClaims) object(s *schema.Schema, field string) map[string]any {
	o := map[string]any{}
	if s.Elem != nil {
		for range 1 + r.IntN(2) {
			key := "assets"
			if field != "access" {
				key = r.sample(map[bool]string{true: "name", false: s.KeyFormat}[s.KeyFormat == ""], "").(string)
			}
			o[key] = r.value(s.Elem, field)
		}
		return o
	}
	chosen := ""
	if len(s.Choice) > 0 {
		chosen = s.Choice[r.IntN(len(s.Choice))]
	}
	for _, name := range s.FieldNames() {
		wanted := s.Fields[name].Required || r.IntN(5) < 3
		if slices.Contains(s.Choice, name) {
			wanted = name == chosen && (wanted || s.ChoiceRequired)
		}
		if wanted {
			o[name] = r.value(s.Fields[name], name)
		}
	}
	return o
}

// fieldsOf adds the path of every field under s to a set.
func fieldsOf(s *schema.Schema, path string, set map[string]bool) {
	if s.Elem != nil {
		fieldsOf(s.Elem, path, set)
	}
	for name, f := range s.Fields {
		set[path+"."+name] = true
		fieldsOf(f, path+"."+name, set)
	}
}

// markSet removes from a set the path of every field that v has.
func markSet(s *schema.Schema, v any, path string, unset map[string]bool) {
	items, _ := v.([]any)
	for _, item := range items {
		markSet(s.Elem, item, path, unset)
	}
	fields, _ := v.(map[string]any)
	for name, child := range fields {
		if s.Elem != nil {
			markSet(s.Elem, child, path, unset)
			continue
		}
		delete(unset, path+"."+name)
		markSet(s.Fields[name], child, path+"."+name, unset)
	}
}
