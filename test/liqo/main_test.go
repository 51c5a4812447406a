//go:build e2e

package liqo

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	standin "github.com/purlin-dev/purlin/test/standin/liqo"
)

const region = "topology.kubernetes.io/region"

var (
	plane *controlplane.Plane
	liqo  *standin.Liqo

	offloadingKind = schema.FromAPIVersionAndKind("offloading.liqo.io/v1beta1", "NamespaceOffloading")
)

func TestMain(m *testing.M) {
	plane = scenario.Start(controlplane.Config{WithoutLiqo: true})
	os.Exit(scenario.Run(m, plane))
}

// stories are tests, by the names of their namespaces.
type stories map[string]func(*scenario.Tenant)

// TestLiqo takes the cluster through its states, one after the other. The stories of one state run together.
func TestLiqo(t *testing.T) {
	state := func(name string, all stories) {
		t.Run(name, func(t *testing.T) {
			for namespace, story := range all {
				t.Run(namespace, func(t *testing.T) {
					t.Parallel()
					n := scenario.NewTenant(t, plane, namespace)
					n.Watch(offloadingKind)
					story(n)
				})
			}
		})
	}
	state("not installed", stories{"no-liqo": withoutLiqo})

	install(t)
	state("no peer", stories{"no-peer": withoutPeers})

	peer(t, "milan", map[string]string{region: "europe"}, standin.AllowList)
	state("one peer", stories{"trace": behavesAsRecorded})

	peer(t, "milan", map[string]string{region: "europe"}, standin.AllowList)
	peer(t, "ohio", map[string]string{region: "america"}, standin.AllowList)
	state("allow list", stories{
		"burst":       burstAsWritten,
		"placement":   podsLandWhereTheyAreTold,
		"gate":        leavingPodsWaitForTheOffloading,
		"no-match":    selectorMatchesNone,
		"two-owners":  twoOwners,
		"retained":    ownerDeletedWithRetain,
		"deleted":     ownerDeletedWithDelete,
		"foreground":  retainedUserEndsAForegroundDeletion,
		"immutable":   immutableFieldsAreRefused,
		"removal":     removalIsGuarded,
		"narrowing":   leavingAPeerNeedsApproval,
		"waves":       wavesGoInOrder,
		"failed-wave": failedWaveRollsBack,
		"peering":     offloadingWaitsForItsPeering,
		"markers":     noMarkerReachesAPeer,
		"arrival":     noKubeletArrivesWithDenyList,
		"by-hand":     onlyAClaimOffloadsTerraform,
		"follows":     placementFollowsAnotherClaimsOffloading,
	})
	state("a peer is lost", stories{"lost": peerLostInMidRollout})
	state("a policy changes", stories{"policy": denyListCannotComeUnderAClaim})
	state("an old kubelet", stories{"kubelet": aKubeletKeepsDenyList})

	// A peer that was given no policy has Liqo's default.
	denyListPeer(t, "oslo", map[string]string{region: "europe"})
	state("deny list", stories{
		"deny-together":  bothAtOnce,
		"deny-infra":     func(n *scenario.Tenant) { terraformFirst(n, "first") },
		"deny-infra-2":   func(n *scenario.Tenant) { terraformFirst(n, "second") },
		"deny-offload":   func(n *scenario.Tenant) { offloadingFirst(n, "first") },
		"deny-offload-2": func(n *scenario.Tenant) { offloadingFirst(n, "second") },
		"deny-race":      twoClaimsAtOnce,
		"deny-retained":  retainedState,
	})
}

func install(t *testing.T) {
	g := NewWithT(t)
	g.Expect(plane.InstallLiqo(t.Context())).To(Succeed())
	g.Expect(plane.Apply(t.Context(), "", standin.Admission)).To(Succeed())
	var err error
	liqo, err = standin.New(plane.RESTConfig, plane.Kubelet, logr.Discard())
	g.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- liqo.Run(ctx) }()
	t.Cleanup(func() { cancel(); g.Expect(<-done).To(Succeed()) })
}

func peer(t testing.TB, id string, labels map[string]string, policy standin.Policy) {
	NewWithT(t).Expect(liqo.Peer(t.Context(), standin.Peer{ID: id, Labels: labels, Secrets: policy, ConfigMaps: policy})).To(Succeed())
}

// nodesOf returns the nodes that a workload's pods are on, sorted.
func nodesOf(c *scenario.Claim, id string) []string {
	c.T.Helper()
	var nodes []string
	for _, pod := range slices.DeleteFunc(c.Objects(scenario.Pod, id), resource.Object.Terminating) {
		nodes = append(nodes, pod.Text("spec", "nodeName"))
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// ever reports whether the namespace has had an object of a kind at any time.
func ever(n *scenario.Tenant, kind schema.GroupVersionKind) bool {
	n.T.Helper()
	return slices.ContainsFunc(n.History(scenario.Beginning), func(c scenario.Change) bool { return c.Is(kind, "") })
}
