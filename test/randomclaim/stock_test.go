package randomclaim

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
)

var stockSeeds = flag.Int("stock-seeds", 20, "how many random claims to expand both by the short ways and whole")

// bothWays returns a catalog twice: with this version's library, which has short ways, and with one that differs by an empty file.
func bothWays(t testing.TB) (short, whole *catalog.Catalog) {
	own := maps.Clone(files)
	own["more.cue"] = "package platform\nimport \"purlin.dev/std\"\nenvironments: pods: values: inCluster: std.#InCluster\nenvironments: pods: metrics: kind: \"PodMonitor\""
	short, err := catalog.Load(own)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	other := own.WithLibrary()
	other["cue.mod/pkg/purlin.dev/std/other.cue"] = "package std\n"
	whole, err = catalog.Load(other)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return short, whole
}

// outcome returns a claim's graph, or its problems, as text.
func outcome(c *catalog.Catalog, cl claim.Claim, environment string) string {
	g, err := expand.Claim(c, cl, environment)
	if err != nil {
		return "invalid: " + err.Error()
	}
	text, _ := json.MarshalIndent(g, "", " ")
	return string(text)
}

func TestTheShortWaysGiveWhatAWholeEvaluationDoes(t *testing.T) {
	short, whole := bothWays(t)
	agree := func(g Gomega, cl claim.Claim, environments ...string) (valid int) {
		for i, environment := range environments {
			// Each claim has names of its own, so that all but the first use the stencils of others.
			cl.Name, cl.Namespace = cl.Name+strings.Repeat("-x", 9*i), cl.Namespace+strings.Repeat("-9", 11*i)
			want := outcome(whole, cl, environment)
			g.Expect(outcome(short, cl, environment)).To(Equal(want), "in %s: %v", environment, cl.Spec)
			if !strings.HasPrefix(want, "invalid") {
				valid++
			}
		}
		return valid
	}

	t.Run("random claims", func(t *testing.T) {
		g, valid := NewWithT(t), 0
		for seed := range *stockSeeds {
			cl, environment, _ := New(short, seed, slices.Values([]string{}))
			valid += agree(g, cl, environment, "pods")
		}
		g.Expect(valid).To(BeNumerically(">=", *stockSeeds))
	})

	for name, spec := range map[string]string{
		"an exposed port":   `app: {image: x, ports: {db: {port: 1, expose: Public}}}`,
		"a route and a job": `app: {image: x, port: 1, metrics: {}, routes: {www: {host: a.example.com}}}, jobs: {j: {when: BeforeRollout}}`,
		"a volume for each": `app: {image: x, port: 1, volumes: {v: {mountPath: /v, perPod: {size: 1Gi}}}}`,
		"a canary":          `app: {image: x, port: 1, rollout: {canary: [{percent: 50}]}, sidecars: {s: {}}}, jobs: {v: {when: Verify}}`,
	} {
		t.Run(name, func(t *testing.T) {
			g, cl := NewWithT(t), claim.Claim{Name: "shop", Namespace: "team"}
			g.Expect(yaml.Unmarshal([]byte("{"+spec+"}"), &cl.Spec)).To(Succeed())
			g.Expect(agree(g, cl, "ingress", "pods", "ingress")).NotTo(BeZero(), outcome(whole, cl, "ingress"))
		})
	}

	entries := map[string]string{
		"an import":            `bucket: {}, import: given`,
		"a deletion":           `postgres: {storage: 40}, deletionPolicy: Delete`,
		"a backend":            `queue: {}, state: {backend: a, key: old}`,
		"a wired parameter":    `postgres: {}, inputs: {subnetIds: $(infra.net.subnetIds)}`,
		"a sensitive variable": `module: {source: a, path: m}, inputs: {p: $(infra.db.password)}`,
		"no variables":         `module: {source: a, path: m}`,
		"text to escape":       `module: {source: a, path: m, variables: {a: "\"\\\n\r\t<&>\u2028\ufeffe\u0301\U0001F600 \\(x)", b: [null, {c: true}]}}`,
		"fractions":            `module: {source: a, path: m, variables: {a: 0.0000001, b: 1.5}}`,
		"a key not normalized": `module: {source: a, path: m, variables: {a: {"e\u0301": 1}}}`,
		"text that is a blank": `module: {source: a, path: m, variables: {a: "‹Blank-for_a.value/that-is-only-passed-on-and-never-computed-from:0›"}}`,
	}
	needed := map[string]string{"network": "cidr: 10.1.0.0/24", "peering": "kubeconfigSecret: given", "module": "source: a, path: m", "volume": "size: 1Gi"}
	for _, typ := range short.Types() {
		entries["the type "+typ.Name] = fmt.Sprintf("%s: {%s}", typ.Name, needed[typ.Name])
	}
	for name, entry := range entries {
		t.Run(name, func(t *testing.T) {
			g, cl := NewWithT(t), claim.Claim{Name: "shop", Namespace: "team"}
			others := ""
			if strings.Contains(entry, "$(infra.") {
				others = "net: {network: {cidr: 10.0.0.0/16}}, db: {postgres: {}}"
			}
			g.Expect(yaml.Unmarshal(fmt.Appendf(nil, "infra: {it: {%s}, %s}", entry, others), &cl.Spec)).To(Succeed())
			g.Expect(agree(g, cl, "ingress", "pods", "ingress")).NotTo(BeZero(), outcome(whole, cl, "ingress"))
		})
	}
}

// BenchmarkVariedClaims expands random claims, each once, from a catalog that has seen none of them.
func BenchmarkVariedClaims(b *testing.B) {
	source, _ := bothWays(b)
	claims, environments := make([]claim.Claim, *stockSeeds), make([]string, *stockSeeds)
	for seed := range claims {
		claims[seed], environments[seed], _ = New(source, seed, slices.Values([]string{}))
		claims[seed].Name = fmt.Sprint("claim", seed)
	}
	for _, way := range []string{"short", "whole"} {
		b.Run(way, func(b *testing.B) {
			b.ReportAllocs()
			for range b.N {
				b.StopTimer()
				short, whole := bothWays(b)
				b.StartTimer()
				for seed, cl := range claims {
					_, _ = expand.Claim(map[string]*catalog.Catalog{"short": short, "whole": whole}[way], cl, environments[seed])
				}
			}
		})
	}
}
