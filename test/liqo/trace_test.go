//go:build e2e

package liqo

import (
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/scenario"
	standin "github.com/purlin-dev/purlin/test/standin/liqo"
)

// behavesAsRecorded holds the stand-in to real Liqo. It ends with milan unpeered.
func behavesAsRecorded(n *scenario.Tenant) {
	ctx := n.T.Context()
	Trace{
		Tenant: n,
		Image:  "web:1",
		Occupy: func(taken bool) {
			if taken {
				liqo.Steer(n.Namespace, tracePeer, standin.Failing)
			} else {
				liqo.Steer(n.Namespace, tracePeer, standin.Created)
			}
		},
		Connect: func(up bool) {
			if up {
				n.Expect(liqo.Reconnect(ctx, tracePeer)).To(Succeed())
			} else {
				n.Expect(liqo.Disconnect(ctx, tracePeer)).To(Succeed())
			}
		},
		Unpeer:   func() { n.Expect(liqo.Unpeer(ctx, tracePeer)).To(Succeed()) },
		Received: func() []string { return liqo.Received(n.Namespace, tracePeer) },
	}.Check()
}
