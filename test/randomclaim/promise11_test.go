package randomclaim

import (
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/schema"
)

var contexts = flag.Int("contexts", 1, "in how many claims each field must be seen to have an effect")

// excused lists the fields that may have nothing to act on, or that the manual says another takes the place
// of. Each is given the claim's spec and the entry that holds it, and reports whether that can be so here.
var excused = map[string]func(spec, entry resource.Object) bool{
	"app.rollout.canary":     func(_, w resource.Object) bool { return w["replicas"] == 0.0 },
	"app.rollout.waves.name": func(_, w resource.Object) bool { return len(w.List("rollout", "waves")) == 1 },
	"app.replicas":           func(_, w resource.Object) bool { return w["autoscaling"] != nil || hasWaves(w) },
	"app.placement":          func(_, w resource.Object) bool { return hasWaves(w) },
	"placement": func(spec, _ resource.Object) bool {
		own := func(w resource.Object) bool { return w == nil || w["placement"] != nil || hasWaves(w) }
		return own(spec.Map("app")) && !slices.ContainsFunc(slices.Collect(maps.Keys(spec.Map("workers"))), func(key string) bool { return !own(spec.Map("workers", key)) })
	},
}

// byEnvironment lists the fields that the manual gives to only one kind of environment, so that a claim suits both.
var byEnvironment = map[string]string{"app.routes.tlsSecret": "ingress"}

func hasWaves(w resource.Object) bool { return len(w.List("rollout", "waves")) > 0 }

func isExcused(f Field, spec resource.Object, environment string) bool {
	if only, ok := byEnvironment[f.Name]; ok && only != environment {
		return true
	}
	entry := spec.Map(f.Path[0])
	if f.Path[0] != "app" && len(f.Path) > 1 {
		entry = entry.Map(f.Path[1])
	}
	for name, applies := range excused {
		if strings.HasPrefix(f.Name+".", name+".") && applies(spec, entry) {
			return true
		}
	}
	return strings.HasSuffix(f.Name, ".inherit") // There may be nothing to inherit.
}

// holdsFields reports whether a field is only the way to others.
func holdsFields(s *schema.Schema) bool {
	return len(s.Fields) > 0 || s.Elem != nil && holdsFields(s.Elem)
}

// others returns values to put in a field's place. Nil removes it.
func others(s *schema.Schema, field string, now any) []any {
	var all []any
	switch {
	case len(s.Enum) > 0:
		all = slices.Clone(s.Enum)
	case s.Type == schema.Boolean:
		all = []any{true, false}
	case s.Type == schema.Integer:
		all = numbers(s)
	case s.Type == schema.Array:
		items, _ := now.([]any)
		all = []any{[]any{}}
		for _, item := range others(s.Elem, field, nil) {
			if !slices.Contains(items, item) {
				all = append(all, append(slices.Clip(items), item))
			}
		}
	case s.Type == schema.Object:
		r := &randomClaims{Rand: rand.New(rand.NewPCG(0, 0)), density: 12}
		for range 6 {
			all = append(all, r.value(s, field))
		}
	default:
		all = slices.Clone(poolOf(s.Format, field))
	}
	all = slices.DeleteFunc(all, func(v any) bool { return reflect.DeepEqual(v, now) })
	if len(all) == 0 && now != nil {
		return []any{nil}
	}
	return all
}

// whatRuns is all that the engine is given for a new release: the objects, and how to release them.
func whatRuns(g *graph.Graph) string {
	var nodes []graph.Node
	for _, n := range g.Nodes {
		nodes = append(nodes, *n)
		nodes[len(nodes)-1].Earlier = nil
	}
	text, _ := json.Marshal(nodes)
	return string(text)
}

// change tries other values for a field, until one has an effect. ignored is one that was accepted, and had none.
func change(c *catalog.Catalog, cl claim.Claim, environment, before string, f Field) (effect bool, ignored []any) {
	name := f.Path[len(f.Path)-1]
	now := f.in[name]
	defer func() { f.in[name] = now }()
	for _, other := range others(f.schema, name, now) {
		if f.in[name] = other; other == nil {
			delete(f.in, name)
		}
		g, err := expand.Claim(c, cl, environment)
		if err == nil && whatRuns(g) != before {
			return true, nil
		}
		if err == nil {
			ignored = append(ignored, other)
		}
	}
	return false, ignored
}

// Each field is changed in random valid claims. Its new value must be refused or change what runs, and in some claim it must do the latter.
func TestPromise11EveryFieldHasItsEffectOrIsRefused(t *testing.T) {
	g := NewWithT(t)
	c, err := Catalog()
	g.Expect(err).NotTo(HaveOccurred())
	const mostSeeds = 200
	wanted := map[string]int{}
	for name := range Fields(c) {
		wanted[name] = *contexts
	}
	unseen := Fields(c)
	for seed := 0; seed < mostSeeds && len(wanted) > 0; seed++ {
		cl, environment, expanded := New(c, seed, maps.Keys(wanted))
		if expanded == nil {
			continue
		}
		before := whatRuns(expanded)
		for _, f := range SetIn(c, cl) {
			if wanted[f.Name] == 0 {
				continue
			}
			effect, ignored := holdsFields(f.schema), []any(nil)
			if !effect {
				effect, ignored = change(c, cl, environment, before, f)
			}
			if len(ignored) > 0 && !isExcused(f, cl.Spec, environment) {
				beside, _ := json.Marshal(f.in)
				t.Errorf("seed %d, environment %s: %s can be %.100v with no effect, in %.500s\nGive it its effect, or refuse it there.", seed, environment, f.Path, ignored[0], beside)
				wanted[f.Name] = 1
			} else if !effect {
				continue
			}
			delete(unseen, f.Name)
			if wanted[f.Name]--; wanted[f.Name] == 0 {
				delete(wanted, f.Name)
			}
		}
	}
	g.Expect(slices.Sorted(maps.Keys(unseen))).To(BeEmpty(), "No valid claim shows an effect of these fields. Add two values that each takes to samples, or what it needs to the catalog here, or list it in alwaysRefused.")
}
