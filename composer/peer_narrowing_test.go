package composer_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/resource"
)

const onPeers = "placement: {strategy: Remote}"

// offloadTo has another claim offload the namespace to a peer.
func (w *world) offloadTo(id string) {
	w.AddPeer(id, "AllowList")
	w.put("owner", "offloading: {deletionPolicy: Delete, clusterSelector: {matchLabels: {liqo.io/remote-cluster-id: "+id+"}}}")
}

// termsOf spells each term of a node affinity as the values that it lists.
func termsOf(o resource.Object) (terms []string) {
	for _, term := range edition.PodTemplate(o).List("spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms") {
		var words []string
		for _, r := range slices.Concat(term.List("matchExpressions"), term.List("matchFields")) {
			words = append(words, r.Text("operator")+strings.ReplaceAll(asJSON(r["values"]), `"`, ""))
		}
		terms = append(terms, strings.Join(words, " "))
	}
	return terms
}

func TestAPlacementIsNarrowedByAnotherClaimsOffloading(t *testing.T) {
	const narrowed, home = "In[virtual-node] In[milan]", "NotIn[virtual-node]"
	cases := map[string]struct {
		spec, kind, name string
		want             []string
	}{
		"Remote":   {"app: {image: x}, " + onPeers, "Deployment", "shop", []string{narrowed}},
		"Either":   {"app: {image: x}, placement: {strategy: LocalAndRemote}", "Deployment", "shop", []string{narrowed, home}},
		"Repeated": {"app: {image: x}, placement: {strategy: Remote, clusterSelector: {matchLabels: {liqo.io/remote-cluster-id: milan}}}", "Deployment", "shop", []string{narrowed}},
		"HomeWave": {"app: {image: x, rollout: {waves: [{name: a, placement: {strategy: Local}}, {name: b, " + onPeers + "}]}}", "Deployment", "shop", []string{home}},
		"AwayWave": {"app: {image: x, rollout: {waves: [{name: a, placement: {strategy: Local}}, {name: b, " + onPeers + "}]}}", "Deployment", "shop-b", []string{narrowed}},
		"CronJob":  {"jobs: {j: {image: x, schedule: '0 0 * * *', " + onPeers + "}}", "CronJob", "", []string{narrowed}},
		"Job":      {"jobs: {j: {image: x, when: Once, " + onPeers + "}}", "Job", "", []string{narrowed}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.offloadTo("milan")
			w.Expect(w.apply(tc.spec)).To(beIn(claim.Ready))
			o := w.Get(tc.kind, tc.name)
			if tc.name == "" {
				o = w.List(tc.kind)[0]
			}
			w.Expect(termsOf(o)).To(Equal(tc.want))
		})
	}
}

func TestAPlacementTakesEachTermOfAnOffloadingMadeByHand(t *testing.T) {
	w := newWorld(t)
	w.AddPeer("milan", "AllowList")
	var o resource.Object
	w.Expect(yaml.Unmarshal([]byte(`{apiVersion: offloading.liqo.io/v1beta1, kind: NamespaceOffloading, metadata: {name: offloading}, spec: {clusterSelector: {nodeSelectorTerms: [
{matchExpressions: [{key: a, operator: In, values: [b]}]}, {}, {matchFields: [{key: metadata.name, operator: In, values: [milan]}]}]}}}`), &o)).To(Succeed())
	o = w.Put(o)
	w.setStatus(o, map[string]any{"observedGeneration": float64(o.Generation()), "offloadingPhase": "Ready"})
	w.apply("app: {image: x}, placement: {strategy: LocalAndRemote}")
	w.Expect(termsOf(w.Get("Deployment", "shop"))).To(Equal([]string{"In[virtual-node] In[b]", "In[virtual-node] In[milan]", "NotIn[virtual-node]"}))
}

func TestPodsFollowTheOwnersSelectorAndNoJobRunsAgain(t *testing.T) {
	w := newWorld(t)
	w.offloadTo("milan")
	w.apply("app: {image: x}, jobs: {j: {when: BeforeRollout, " + onPeers + "}}, " + onPeers)
	jobs := w.List("Job")
	w.offloadTo("ohio")
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(termsOf(w.object("app"))).To(Equal([]string{"In[virtual-node] In[ohio]"}))
	w.Expect(w.List("Job")).To(And(HaveLen(1), Equal(jobs)))
}

func TestPromise4NarrowingComesWithTheNextChangeToThePods(t *testing.T) {
	w := newWorld(t)
	w.offloadTo("milan")
	w.applyEdition(0, "app: {image: x}, "+onPeers)
	w.Expect(w.apply("app: {image: x}, " + onPeers)).To(beIn(claim.Ready))
	w.Expect(w.restarted()).To(BeFalse())
	w.Expect(termsOf(w.object("app"))).To(Equal([]string{"In[virtual-node]"}))

	w.apply("app: {image: 'x:2'}, " + onPeers)
	w.Expect(termsOf(w.object("app"))).To(Equal([]string{"In[virtual-node] In[milan]"}))
}
