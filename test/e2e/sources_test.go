//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestPromise1ANewModuleReachesEntriesInOrder(t *testing.T) {
	n := newTenant(t, "pin-order")
	// A new version replaces the resource of the entry that is told to, and updates the other's.
	publish := func(version int) {
		dir := t.TempDir()
		n.Expect(os.WriteFile(filepath.Join(dir, "main.tf"), fmt.Appendf(nil, `
variable "replace" { default = false }
resource "terraform_data" "disk" {
  input            = %[1]d
  triggers_replace = var.replace ? %[1]d : 0
}
output "version" { value = terraform_data.disk.output }`, version), 0o600)).To(Succeed())
		n.PublishModules(dir)
	}
	publish(1)
	c := n.Claim("shop", `
infra:
  first: {module: {source: modules, path: ., variables: {replace: true}, outputs: {version: {}}}}
  second: {module: {source: modules, path: ., outputs: {version: {}}}, dependsOn: [infra.first], deletionPolicy: Delete}`)
	c.Settle()
	second, old := c.One(scenario.Terraform, "infra.second"), c.One(scenario.GitRepository, "infra.second")

	publish(2)
	c.Reconcile()
	c.Expect(expectAsks(c, "infra.first")).To(ContainSubstring("replaces terraform_data.disk"))
	c.AwaitNode("infra.second", claim.Held, claim.ReasonBlocked)
	held := c.One(scenario.Terraform, "infra.second")
	c.Expect(held.Generation()).To(Equal(second.Generation()))
	c.Expect(held.Text("status", "lastAttemptedRevision")).To(Equal(old.Text("status", "artifact", "revision")))

	c.Approve("infra.first")
	c.Settle()
	c.Expect(c.Outputs("infra.second")).To(HaveKeyWithValue("version", "2"))
	c.AwaitGone(old)

	t.Log("Without the namespace's source the claim stays Ready, and its teardown ends, under Retain and Delete.")
	c.Delete(c.Get(scenario.GitRepository, "modules"))
	c.Reconcile()
	c.Expect(c.Status().Phase).To(Equal(claim.Ready))
	c.Delete(c.Object())
	awaitNoObjects(c)
}
