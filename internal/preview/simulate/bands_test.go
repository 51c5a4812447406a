package simulate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// chain returns a claim in which each module takes an output of the one before, and the app that of the last.
func chain(t testing.TB, length int, first string) *claimfile.Claim {
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}, spec: {app: {image: a, env: {A: $(infra.m%d.out)}}, infra: {", claim.APIVersion, claim.Kind, length-1)
	for i := range length {
		entry := fmt.Sprintf(`inputs: {in: "$(infra.m%d.%s)"}`, i-1, []string{"out", "key"}[i%2])
		if i == 0 {
			entry = first
		}
		if i == 9 {
			entry += ", approval: Manual"
		}
		text += fmt.Sprintf("m%d: {module: {source: modules, path: m, outputs: {out: {}, key: {sensitive: true}}}, %s}, ", i, entry)
	}
	g := NewWithT(t)
	builtin, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	read, err := claimfile.Reader{Catalog: builtin, Stdin: strings.NewReader(text + "}}}")}.Read("-")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(read.Problems).To(BeEmpty())
	return &read.Claims[0]
}

// rippling makes each output change with its module's inputs. It leaves out their Secret's name, which has a UID in its digest.
func rippling(c *Cluster) func(resource.Object, string, bool) any {
	return func(o resource.Object, name string, _ bool) any {
		inputs, _ := c.inputs(&run{object: o})
		return fmt.Sprintf("simulated-%s-%d", name, len(inputs)%2)
	}
}

func TestBandsChangeNothingThatHappensToANode(t *testing.T) {
	const length = deepLevels + 3
	first, edited := chain(t, length, "timeout: 1h"), chain(t, length, "inputs: {in: $(claim.name)}")
	for name, tc := range map[string]struct {
		before  *claimfile.Claim
		failing []string
	}{"a first install": {}, "an edit": {before: first}, "a failure": {failing: []string{"infra.m6"}}} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			happened := func(unbanded bool) (lines map[string][]string, reads int) {
				trial := &Trial{Cluster: New("default"), Before: map[string]claim.Status{}}
				trial.unbanded, trial.Output = unbanded, rippling(trial.Cluster)
				g.Expect(trials{"default": trial}.run([]*Pair{{Namespace: "default", Name: "a", Before: tc.before, After: edited}}, tc.failing)).To(Succeed())
				story := trial.tell(edited)
				lines = map[string][]string{"": {string(story.Phase), story.Message}}
				for _, line := range slices.Concat(story.Steps...) {
					lines[line.Node] = append(lines[line.Node], line.Action)
				}
				for _, e := range trial.Log {
					if e.Action == Applied {
						lines[e.Node()] = append(lines[e.Node()], fmt.Sprint(e.Object.Get("spec", "vars")))
					}
				}
				for _, o := range trial.List("") {
					lines[o.Label(claim.LabelNode)] = append(lines[o.Label(claim.LabelNode)], o.Ref().Kind)
				}
				return lines, trial.nodesRead
			}
			banded, fewer := happened(false)
			whole, more := happened(true)
			g.Expect(banded).To(Equal(whole))
			g.Expect(fewer).NotTo(Equal(more))
		})
	}
}

func TestAChainCostsTheComposerNoMoreThanItsLength(t *testing.T) {
	g := NewWithT(t)
	cost := func(length int) int {
		trial, err := Try([]*Pair{{Namespace: "default", Name: "a", After: chain(t, length, "timeout: 1h")}}, nil, nil)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(trial.Status("a").Phase).To(Equal(claim.Ready))
		return trial.nodesRead
	}
	g.Expect(cost(64)).To(BeNumerically("<", 5*cost(16)))
}

func BenchmarkChain(b *testing.B) {
	for _, length := range []int{30, 100, 300} {
		pairs := []*Pair{{Namespace: "default", Name: "a", After: chain(b, length, "timeout: 1h")}}
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			for b.Loop() {
				NewWithT(b).Expect(Tell(pairs, nil)).To(HaveLen(1))
			}
		})
	}
}
