// Package randomclaim makes valid claims from the schema itself, so that tests of them cover each field that is added.
package randomclaim

import (
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/schema"
)

var randomSections = []string{"app", "workers", "jobs", "manifests"}

// New returns the claim of a seed, its environment and its graph. The graph is nil for the few seeds that give no valid claim.
// It favours the wanted fields, by the names that Fields gives them.
func New(c *catalog.Catalog, seed int, wanted iter.Seq[string]) (cl claim.Claim, environment string, g *graph.Graph) {
	environment = []string{"ingress", "gateway"}[seed%2]
	r := &randomClaims{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), catalog: c, favoured: map[string]bool{}}
	for name := range wanted {
		for word := range strings.SplitSeq(name, ".") {
			r.favoured[word] = true
		}
	}
	// A wanted field may need another beside it, or be refused beside one.
	if r.density = 12; len(r.favoured) > 0 && seed/2%2 == 0 {
		r.density = 3
	}
	cl, g = r.valid(environment)
	return cl, environment, g
}

// samples holds values by format, or else by field name. Many are at the edge of what Kubernetes takes, or beyond it:
// those are for vet to refuse.
var samples = map[string][]any{
	"name":           {"a", "b", "app", "canary", "a-b", strings.Repeat("n", 40)},
	"image":          {"web:1", "ghcr.io/acme/web@sha256:" + strings.Repeat("0", 64)},
	"objectName":     {"given", "a.b", strings.Repeat("o", 253)},
	"secretName":     {"given", "a.b", strings.Repeat("s", 253)},
	"configName":     {"given", "a.b"},
	"serviceAccount": {"given", "a.b"},
	"host":           {"example.com", "*.example.com", "localhost", "$(claim.name).example.com", "1.2.3", strings.Repeat("h", 64) + ".example.com"},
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
	"labelValue":       {"", "a", "A_b.c", strings.Repeat("v", 63)},
	"portName":         {"http", "http", "http", "grpc", "a-1"},
	"resourceName":     {"cpu", "cpu", "cpu", "memory", "memory", "memory", "ephemeral-storage", "example.com/gpu", "hugepages-2Mi", "hugepages-x", "kubernetes.io/x"},
	"quantity":         {0.0, 1.0, "250m", "512Mi", "1e3", "0.1m", "+1"},
	"bytes":            {0.0, "64Mi", "1e9", "64m"},
	"share":            {0.0, 1.0, "25%", "100%", "2"},
	"positiveQuantity": {1.0, "500m", "1e3", "0.1m", 0.0},
	"identifier":       {"a", "_b-c"},
	"importId":         {"given", "a.b", "A_b"},
	"metricName":       {"rps", "a.b|c:d"},
	"storage":          {"1Mi", "20Gi", "1.5G", "1e9"},
	"claimRef":         {"a", "b", "other/a"},
	"subPath":          {"a", "a/b/", ".", "a..b", "..a"},

	"label":   {"a", "b"},
	"address": {"aws_s3_bucket.a", "aws_s3_bucket"},
	"cidr":    {"10.0.0.0/16", "10.1.0.0/24"},

	"infra":     {"data", "more"},
	"variables": {"text", 1.0, true},
	"source":    {"a", "b"},
	"backend":   {"a", "kubernetes"},
	"version":   {"15", "17"},
	"type":      {"bucket", "queue"},
	"port":      {"http", "grpc"},
	"dependsOn": {"infra.assets", "app", "infra.spare"},
	"access":    {"read", "readWrite"},
	"outputs":   {"name", "arn", "host", "url"},
	"":          {"", "text", "two\nlines", "$(infra.assets.name)", "a $(claim.name)", "$(secrets.given.key)", "$(configs.given.key)", "a $(secrets.given.key|json)", "$(pod.name)", "$(app.address)", "$(A)"},
}

// randomClaims fills a catalog's schema with random values.
type randomClaims struct {
	*rand.Rand
	catalog *catalog.Catalog
	// favoured holds the names of the wanted fields, and of those on the way to them.
	favoured map[string]bool
	// density is how many in twenty of the other fields are set.
	density int
}

// valid returns a claim and its graph, by removing from a random claim whatever vet objects to. The graph is nil if
// that leads nowhere.
func (r *randomClaims) valid(environment string) (claim.Claim, *graph.Graph) {
	types := expand.Schema(r.catalog).Fields["infra"].Elem.Fields
	cl := claim.Claim{Name: []string{"web", strings.Repeat("c", 63)}[r.IntN(2)], Namespace: "admitted", Spec: map[string]any{
		"infra": map[string]any{
			"assets": map[string]any{"bucket": map[string]any{}},
			"data":   map[string]any{"volume": r.value(types["volume"], "")},
			"more":   map[string]any{"volume": map[string]any{"size": "1Gi", "accessMode": "ReadWriteMany"}},
			"key":    map[string]any{"random": r.value(types["random"], "")},
		},
	}}
	for _, section := range randomSections {
		s := expand.Schema(r.catalog).Fields[section]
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
	app["ports"] = map[string]any{"http": map[string]any{"port": 80.0}, "grpc": r.value(expand.Schema(r.catalog).Fields["app"].Fields["ports"].Elem, "")}
	r.addOtherSections(cl.Spec)
	for range 20 {
		g, err := expand.Claim(r.catalog, cl, environment)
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
			if len(path) > 1 {
				if v[i], removed = without(v[i], path[1:]); removed {
					return v, true
				}
			}
			return slices.Delete(v, i, i+1), true
		}
	}
	return v, false
}

func (r *randomClaims) sample(format, field string) any {
	pool := poolOf(format, field)
	return pool[r.IntN(len(pool))]
}

// poolOf prefers the samples of a format, unless that is any name and the field has some of its own.
func poolOf(format, field string) []any {
	switch {
	case (format == "" || format == "name") && field != "" && samples[field] != nil:
		return samples[field]
	case samples[format] == nil:
		panic("there are no samples of the format " + format + "; add some to samples in test/randomclaim")
	}
	return samples[format]
}

func (r *randomClaims) value(s *schema.Schema, field string) any {
	switch {
	case field == "podPatch":
		return []any{
			map[string]any{"dnsConfig": map[string]any{"options": []any{map[string]any{"name": "ndots", "value": "2"}}}},
			map[string]any{"shareProcessNamespace": true, "securityContext": map[string]any{"fsGroupChangePolicy": "OnRootMismatch"}},
			map[string]any{"containers": []any{map[string]any{"name": "app", "workingDir": "/srv"}}},
			map[string]any{"hostNetwork": true},
		}[r.IntN(4)]
	case len(s.Enum) > 0:
		return s.Enum[r.IntN(len(s.Enum))]
	case s.Type == schema.Boolean:
		return r.IntN(2) == 0
	case s.Type == schema.Integer:
		return numbers(s)[r.IntN(3)]
	case s.Type == schema.Array:
		items := []any{}
		for range r.IntN(3) + r.bonus(field) {
			items = append(items, r.value(s.Elem, field))
		}
		return items
	case s.Type == schema.Object:
		return r.agreeing(r.object(s, field))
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
		chosen = r.choose(s.Choice)
	}
	for _, name := range s.FieldNames() {
		wanted := s.Fields[name].Required || r.sets(name)
		if slices.Contains(s.Choice, name) {
			wanted = name == chosen && (wanted || s.ChoiceRequired)
		}
		if wanted {
			o[name] = r.value(s.Fields[name], name)
		}
	}
	return o
}
