package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
)

// addPeerWith adds a peer whose virtual kubelet has these flags beside AllowList.
func (w *world) addPeerWith(id string, flags ...any) {
	w.AddPeer(id, "AllowList")
	peer := w.Get("VirtualNode", id)
	args := append([]any{"--secret-reflection-type=AllowList", "--configmap-reflection-type=AllowList"}, flags...)
	peer.Set([]any{map[string]any{"args": args}}, "spec", "template", "spec", "template", "spec", "containers")
	w.Put(peer)
}

func TestAccessOnAPeerWorksOrIsRefused(t *testing.T) {
	const (
		flag     = "--enable-apiserver-support"
		access   = "access: {b: read}, "
		anywhere = "placement: {strategy: LocalAndRemote}"
		onlyGood = "clusterSelector: {matchLabels: {liqo.io/remote-cluster-id: good}}"
	)
	ready := beIn(claim.Ready)
	refused := And(beIn(claim.Failed), say("no token for their role on other; run that virtual kubelet with"))
	invalid := And(beIn(claim.Invalid), say("since the annotation liqo.io/api-server-support is"))
	cases := map[string]struct {
		flags []any
		app   string
		want  OmegaMatcher
	}{
		"AsTheChartHasIt": {flags: []any{flag + "=true"}, app: access + anywhere, want: ready},
		"BareFlag":        {flags: []any{flag}, app: access + anywhere, want: ready},
		"NoFlag":          {app: access + anywhere, want: refused},
		"LastFlagCounts":  {flags: []any{flag, flag + "=false"}, app: access + anywhere, want: refused},
		"LaterWave":       {app: access + "rollout: {waves: [{name: a, placement: {strategy: Local}}, {name: b, " + anywhere + "}]}", want: refused},
		"NoAccess":        {app: anywhere, want: ready},
		"StaysHome":       {app: access + "placement: {strategy: Local}", want: ready},
		"PlacedElsewhere": {app: access + "placement: {strategy: Remote, " + onlyGood + "}", want: ready},
		"TokenTurnedOff":  {flags: []any{flag}, app: access + anywhere + ", annotations: {liqo.io/api-server-support: disabled}", want: invalid},
		"PeersOwnToken":   {flags: []any{flag}, app: access + anywhere + ", annotations: {liqo.io/api-server-support: remote}", want: invalid},
		"AnnotatedAtHome": {app: access + "annotations: {liqo.io/api-server-support: remote}", want: ready},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.AddPeer("good", "AllowList")
			w.addPeerWith("other", tc.flags...)
			w.Expect(w.apply("infra: {b: {bucket: {}}}, offloading: {}, app: {image: x, " + tc.app + "}")).To(tc.want)
		})
	}
}
