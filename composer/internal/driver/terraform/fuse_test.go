package terraform

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// An object whose annotations were lost is sent as it is found, which may be armed.
func TestReturningToRestLeavesWhatTheTemplateSet(t *testing.T) {
	g := NewWithT(t)
	for _, spec := range []string{"{path: m}", "{webhooks: [{url: policy}], fileMappings: [{path: a}], targets: [a.b]}"} {
		for _, fuse := range []string{"", "secret"} {
			var want, got resource.Object
			g.Expect(yaml.Unmarshal([]byte("spec: "+spec), &want)).To(Succeed())
			g.Expect(yaml.Unmarshal([]byte("spec: "+spec), &got)).To(Succeed())
			rest := &driver.Record{Protection: &driver.Protection{Delete: true}}
			steer(rest, want)
			steer(&driver.Record{Protection: &driver.Protection{Delete: true, Approval: &driver.Approval{Fuse: fuse}}}, got)
			g.Expect(got.Map("spec")).To(And(HaveKeyWithValue("approvePlan", "auto"), HaveKeyWithValue("destroyResourcesOnDeletion", fuse != "")))
			steer(rest, got)
			g.Expect(got).To(Equal(want))
		}
	}
}
