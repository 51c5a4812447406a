//go:build e2e && liqo

package peers

import (
	"context"
	"flag"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/liqo"
	"github.com/purlin-dev/purlin/test/scenario"
)

var record = flag.Bool("record", false, "rewrite the trace to which test/liqo holds the stand-in")

// TestTrace ends with milan unpeered.
func TestTrace(t *testing.T) {
	t.Parallel()
	n := newTenant(t, "trace")
	remote := milan.open(n, "trace-home")
	t.Cleanup(func() { n.Expect(milan.Rejoin(context.Background())).To(Succeed()) })
	trace := liqo.Trace{
		Tenant: n,
		Image:  acme + "/edge:3.1.0",
		Occupy: func(taken bool) {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: remote.Namespace}}
			if taken {
				n.Expect(milan.Client.Create(t.Context(), namespace)).To(Succeed())
			} else {
				n.Expect(milan.Client.Delete(t.Context(), namespace)).To(Succeed())
			}
		},
		Connect: func(up bool) {
			if up {
				n.Expect(milan.Rejoin(t.Context())).To(Succeed())
			} else {
				n.Expect(milan.Cut(t.Context())).To(Succeed())
			}
		},
		Unpeer: func() { n.Expect(milan.unpeer(t.Context())).To(Succeed()) },
		Received: func() (names []string) {
			copies := client.MatchingLabels{"offloading.liqo.io/origin": home.id}
			for _, o := range append(remote.List(scenario.Secret, copies), remote.List(scenario.ConfigMap, copies)...) {
				// The copy of the cluster's CA has a suffix, since the peer has one of its own.
				names = append(names, o.Ref().Kind+"/"+strings.TrimSuffix(o.Ref().Name, "."+home.id))
			}
			return names
		},
	}
	if *record {
		trace.Record()
	} else {
		trace.Check()
	}
}
