//go:build e2e

package platform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/schema"
	"github.com/purlin-dev/purlin/internal/packaging/install"
	"github.com/purlin-dev/purlin/test/scenario"
)

// Each seed grows one claim by random edits, and keeps those that leave it valid. Every step, valid or not, then goes
// to purlin vet, which reads the pushed package, and to the API server.
func TestVetAndTheAPIServerAgree(t *testing.T) {
	t.Parallel()
	const seeds, steps = 20, 50
	n := scenario.NewTenant(t, plane, "agree-staging")
	files, err := catalog.ReadFiles(os.DirFS(catalogDir))
	n.Expect(err).NotTo(HaveOccurred())
	c, err := catalog.Load(files)
	n.Expect(err).NotTo(HaveOccurred())

	dir, spec := t.TempDir(), expand.Schema(c)
	claims := map[string]string{}
	for seed := range uint64(seeds) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		valid := map[string]any{"app": map[string]any{"image": "example.com/web:1.0.0"}}
		for step := range steps {
			next, _ := g.edit(spec, valid).(map[string]any)
			if _, err := graph.AsNew(expand.Claim(c, claim.Claim{Name: "web", Namespace: n.Namespace, Spec: next}, "")); err == nil && next != nil {
				valid = next
			}
			text, err := json.Marshal(map[string]any{
				"apiVersion": claim.APIVersion, "kind": claim.Kind, "metadata": map[string]any{"name": "web", "namespace": n.Namespace}, "spec": next,
			})
			n.Expect(err).NotTo(HaveOccurred())
			path := filepath.Join(dir, fmt.Sprintf("seed%d-step%d.json", seed, step))
			claims[path] = string(text)
			write(n, path, claims[path])
		}
	}

	stdout, stderr, _ := try("vet", dir, "--catalog", reference(install.ConfigurationName, firstTag), "-o", "json")
	var vetted struct{ Problems []claim.Position }
	n.Expect(json.Unmarshal([]byte(stdout), &vetted)).To(Succeed(), stderr)

	var accepted, refusedByBoth int
	for _, path := range slices.Sorted(maps.Keys(claims)) {
		o := &unstructured.Unstructured{}
		n.Expect(o.UnmarshalJSON([]byte(claims[path]))).To(Succeed())
		want := significant(spec, o.DeepCopy().Object["spec"])
		err := plane.Client.Create(t.Context(), o, client.DryRunAll, client.FieldValidation("Strict"))

		if slices.ContainsFunc(vetted.Problems, func(p claim.Position) bool { return p.File == path }) {
			if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
				refusedByBoth++
			}
			continue
		}
		accepted++
		n.Expect(err).NotTo(HaveOccurred(), "vet accepts %s: %s", filepath.Base(path), claims[path])
		n.Expect(o.Object["spec"]).To(Equal(want), "the API server changes %s", filepath.Base(path))
	}
	t.Logf("of %d claims, both accept %d and both refuse %d; only vet refuses the rest", len(claims), accepted, refusedByBoth)
	n.Expect(accepted).To(BeNumerically(">", len(claims)/4))
	n.Expect(refusedByBoth).To(BeNumerically(">", len(claims)/10))
}

// significant drops the nulls that mean no more than a missing field.
func significant(s *schema.Schema, v any) any {
	switch v := v.(type) {
	case map[string]any:
		for name, value := range v {
			field := s.Fields[name]
			if field == nil {
				field = s.Elem
			}
			if field == nil || field.Type == schema.Any {
				continue
			}
			if v[name] = significant(field, value); value == nil {
				delete(v, name)
			}
		}
	case []any:
		for i, item := range v {
			if s.Elem != nil {
				v[i] = significant(s.Elem, item)
			}
		}
	}
	return v
}

// values fit every format between them, and lie on both sides of many bounds.
var values = []any{
	nil, true, false, -1.0, 0.0, 1.0, 2.0, 3.0, 0.5, 20.0, 100.0, 101.0, 8080.0, 65535.0, 65536.0, float64(1 << 31), float64(1 << 53),
	"", "a", "web", "http", "Big", "A_B", "a b", "é", "17", "25%", "250m", "1Gi", "90s", "1.5h", "cpu", "memory", "app", "line\nbreak\n",
	"/data", "/etc/a.conf", "a/b", "example.com/tier", "web.example.com", "*.example.com", "example.com/web:2.0.0", "0 6 * * *", "Europe/Berlin",
	"10.0.0.0/16", "$(claim.name)", "$(env.region)", "$(app.address)", "$(secrets.a.b)", "$$(a.b)",
	[]any{}, []any{nil}, []any{"a", 1.0}, map[string]any{}, map[string]any{"a": nil}, map[string]any{"a": map[string]any{"b": []any{1.0}}},
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

// edit returns v with one change somewhere below it. It does not change v.
func (g generator) edit(s *schema.Schema, v any) any {
	switch {
	case g.IntN(12) == 0:
		return pick(g, values)
	case s.Type == schema.Array:
		items, _ := v.([]any)
		return append(slices.Clip(items), g.edit(s.Elem, nil))
	case s.Type != schema.Object:
		return g.least(s)
	}
	old, ok := v.(map[string]any)
	if !ok {
		old = g.least(s).(map[string]any)
	}
	fields := maps.Clone(old)
	name, field := g.field(s, old)
	fields[name] = g.edit(field, fields[name])
	return fields
}

// field picks one of an object's, often one that is set, and now and then one that the schema lacks.
func (g generator) field(s *schema.Schema, set map[string]any) (string, *schema.Schema) {
	names := s.FieldNames()
	if len(set) > 0 && g.IntN(3) == 0 {
		names = slices.Sorted(maps.Keys(set))
	}
	name := "unknown"
	switch {
	case len(names) > 0 && g.IntN(30) > 0:
		name = pick(g, names)
	case s.Elem != nil:
		name, _ = g.least(&schema.Schema{Type: schema.String, Format: s.KeyFormat}).(string)
	}
	return name, cmp.Or(s.Fields[name], s.Elem, &schema.Schema{})
}

// least returns a random value with only what the schema requires.
func (g generator) least(s *schema.Schema) any {
	switch s.Type {
	case schema.Array:
		return []any{g.least(s.Elem)}
	case schema.Object:
		fields := map[string]any{}
		for _, name := range s.FieldNames() {
			if s.Fields[name].Required {
				fields[name] = g.least(s.Fields[name])
			}
		}
		if s.ChoiceRequired {
			name := pick(g, s.Choice)
			fields[name] = g.least(s.Fields[name])
		}
		return fields
	default:
		fitting := slices.DeleteFunc(slices.Concat(values, s.Enum), func(v any) bool {
			var problems claim.Problems
			s.Check(v, nil, nil, &problems)
			return len(problems) > 0
		})
		if len(fitting) == 0 {
			return nil
		}
		return pick(g, fitting)
	}
}
