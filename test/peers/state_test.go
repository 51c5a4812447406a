//go:build e2e && liqo

package peers

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/liqo"
)

func TestStateNeverLeaves(t *testing.T) {
	t.Parallel()
	n := newTenant(t, "markers")
	c, private := liqo.PlantMarkers(n)

	t.Log("The peer cannot be changed to DenyList.")
	const toDenyList = `/template/spec/containers/0/args/-", "value": "--secret-reflection-type=DenyList"}]`
	for _, change := range []struct{ apiVersion, kind, name, path string }{
		{"offloading.liqo.io/v1beta1", "VirtualNode", "milan", "/spec/template/spec"},
		{"apps/v1", "Deployment", "vk-milan", "/spec"},
	} {
		o := &unstructured.Unstructured{}
		o.SetAPIVersion(change.apiVersion)
		o.SetKind(change.kind)
		o.SetNamespace("liqo-tenant-milan")
		o.SetName(change.name)
		patch := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "add", "path": "`+change.path+toDenyList))
		n.Expect(home.Client.Patch(t.Context(), o, patch)).To(MatchError(ContainSubstring("would be sent every Secret")), change.kind)
	}
	c.Reconcile()

	for _, peer := range []*cluster{milan, ohio} {
		n.Eventually(func() bool { return everStored(t, peer, liqo.Control) }).Should(BeTrue(), "the search finds what was sent")
		n.Expect(everStored(t, peer, liqo.Marker)).To(BeFalse())
		// A state and a plan are zipped, so their names must do.
		for _, name := range private {
			n.Expect(everStored(t, peer, "/registry/secrets/markers-home/"+name)).To(BeFalse(), name)
		}
		n.Expect(everStored(t, peer, "/registry/secrets/markers-home/marked-away")).To(BeTrue())
	}
}

// expectNoStateOnPeers searches for the markers, and for the key of any Secret that is for Terraform alone.
func expectNoStateOnPeers(t *testing.T) {
	t.Helper()
	const keys = `/registry/secrets/[-\w]+/(tfstate-|tfplan-|terraform-runner\.tls|[-\w]+-(outputs|inputs-|fuse-))`
	for _, peer := range []*cluster{milan, ohio} {
		for _, pattern := range []string{keys, liqo.Marker} {
			NewWithT(t).Expect(everStored(t, peer, pattern)).To(BeFalse(), "%s has had %s", peer.id, pattern)
		}
	}
}

// everStored searches etcd's log, which has every key and value that was ever written.
func everStored(t *testing.T, c *cluster, pattern string) bool {
	t.Helper()
	g := NewWithT(t)
	logs, err := filepath.Glob(filepath.Join(c.Dir, "etcd", "member", "wal", "*.wal"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(logs).NotTo(BeEmpty())
	for _, path := range logs {
		data, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		if regexp.MustCompile(pattern).Match(data) {
			return true
		}
	}
	return false
}
