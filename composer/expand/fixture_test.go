package expand_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

const preamble = "package catalog\nimport \"purlin.dev/std\"\nstd.#Catalog\nworkloads: std.workloads\n"

func builtin(t testing.TB) *catalog.Catalog {
	c, err := catalog.Builtin()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c
}

func load(t *testing.T, body string) *catalog.Catalog {
	c, err := catalog.Load(catalog.Files{"catalog.cue": preamble + body})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c
}

// newClaim takes a spec in YAML's flow style, without the outer braces.
func newClaim(t testing.TB, spec string) claim.Claim {
	c := claim.Claim{Name: "shop", Namespace: "team-prod"}
	NewWithT(t).Expect(yaml.Unmarshal([]byte("{"+spec+"}"), &c.Spec)).To(Succeed())
	return c
}

func mustExpand(t *testing.T, c *catalog.Catalog, spec string) *graph.Graph {
	t.Helper()
	g, err := graph.AsNew(expand.Claim(c, newClaim(t, spec), ""))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return g
}

// rendered returns a node's first object of a kind, or nil.
func rendered(g *graph.Graph, id, kind string) resource.Object {
	for _, o := range composer.Render(g, g.Node(id)) {
		if o.Ref().Kind == kind {
			return o
		}
	}
	return nil
}

func variables(terraform resource.Object) map[string]any {
	vars := map[string]any{}
	for _, v := range terraform.List("spec", "vars") {
		vars[v.Text("name")] = v["value"]
	}
	return vars
}

type refusal struct{ spec, want string }

// expectRefusals checks that each spec has exactly the one problem.
func expectRefusals(t *testing.T, c *catalog.Catalog, cases map[string]refusal) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, err := graph.AsNew(expand.Claim(c, newClaim(t, tc.spec), ""))
			g.Expect(err).To(MatchError(ContainSubstring(tc.want)))
			problems, _ := errors.AsType[claim.Problems](err)
			g.Expect(problems).To(HaveLen(1))
		})
	}
}
