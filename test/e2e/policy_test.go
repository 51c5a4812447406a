//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

// Crossplane must keep the status that tells an old breach from a new one, and drop a breach that is fixed.
func TestANewPolicyLetsAHotfixThrough(t *testing.T) {
	const lax = `package catalog
import "purlin.dev/std"
std.#Catalog
workloads: std.workloads
environments: all: namespaces: ["*"]
`
	n := newTenant(t, "new-policy")
	c := n.Claim("shop", `{crossplane: %s, app: {image: "example.com/shop:1", replicas: 3}}`, n.Offer(catalog.Files{"catalog.cue": lax}, ""))
	c.Await(claim.Ready)

	n.Offer(catalog.Files{"catalog.cue": lax + `environments: all: policy: few: {message: "too many", require: workloads: replicas: <=2}`}, "")
	warned := c.AwaitStatus("a warning", func(s claim.Status) bool { return len(s.Warnings) > 0 })
	n.Expect(warned.Phase).To(Equal(claim.Ready))
	n.Expect(warned.Tolerated).To(Equal([]claim.Tolerated{{Policy: "few", Node: "app", Field: "replicas", Amount: "3"}}))

	c.Edit(`{app: {replicas: 4}}`)
	n.Expect(c.Await(claim.Invalid).Message).To(ContainSubstring("3 is tolerated, and nothing worse"))
	c.Edit(`{app: {replicas: 3, image: "example.com/shop:2"}}`)
	c.Await(claim.Ready)
	n.Expect(c.One(scenario.Deployment, "app").List("spec", "template", "spec", "containers")[0].Text("image")).To(Equal("example.com/shop:2"))

	c.Edit(`{app: {replicas: 2}}`)
	c.AwaitStatus("no breach", func(s claim.Status) bool { return s.Phase == claim.Ready && len(s.Tolerated)+len(s.Warnings) == 0 })
	c.Edit(`{app: {replicas: 3}}`)
	c.Await(claim.Invalid)
}
