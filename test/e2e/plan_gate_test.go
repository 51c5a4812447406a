//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
)

const store = `infra: {data: {module: {source: modules, path: store, variables: {zone: planted-zone-a}, outputs: {id: {}}}}}`

// expectAsks expects a node to wait for approval of a plan, with nothing allowed to apply, and returns what it says.
func expectAsks(c *scenario.Claim, id string) string {
	c.T.Helper()
	c.AwaitNode(id, claim.AwaitingApproval, claim.ReasonPlanPending)
	c.Reconcile()
	node := c.AwaitNode(id, claim.AwaitingApproval, claim.ReasonPlanPending)
	c.Expect(c.One(scenario.Terraform, id).Text("spec", "approvePlan")).To(BeEmpty())
	c.AwaitCondition("Ready", "False")
	return node.Message
}

// moduleWith publishes an edited copy of the module store.
func moduleWith(n *scenario.Tenant, edit func(text string) string) {
	n.T.Helper()
	text, err := os.ReadFile("testdata/modules/store/main.tf")
	n.Expect(err).NotTo(HaveOccurred())
	dir := n.T.TempDir()
	n.Expect(os.Mkdir(filepath.Join(dir, "store"), 0o700)).To(Succeed())
	n.Expect(os.WriteFile(filepath.Join(dir, "store/main.tf"), []byte(edit(string(text))), 0o600)).To(Succeed())
	n.PublishModules(dir)
}

func TestPromise5ReplacementByAnEditWaits(t *testing.T) {
	n := newTenant(t, "pg-edit")
	n.PublishModules("testdata/modules")
	c := n.Claim("shop", store)
	c.Await(claim.Ready)
	disk := c.Outputs("infra.data")["id"]

	c.Edit(`infra: {data: {module: {variables: {zone: planted-zone-b}}}}`)
	c.Expect(expectAsks(c, "infra.data")).To(And(ContainSubstring("terraform_data.disk"), ContainSubstring("triggers_replace")))
	c.Expect(c.Outputs("infra.data")).To(HaveKeyWithValue("id", disk))
	c.Expect(fmt.Sprint(c.Statuses(scenario.Beginning))).NotTo(ContainSubstring("planted-zone"), "a plan's values stay out of the status")

	c.Approve("infra.data")
	c.Settle()
	replaced := c.Outputs("infra.data")["id"]
	c.Expect(replaced).NotTo(Equal(disk))

	t.Log("What the claim lists as holding no data is replaced with nobody asked.")
	c.Edit(`infra: {data: {module: {stateless: [terraform_data.disk]}}}`)
	c.Settle()
	c.Edit(`infra: {data: {module: {variables: {zone: planted-zone-c}}}}`)
	c.Await(claim.Ready)
	c.Expect(c.Outputs("infra.data")["id"]).NotTo(Equal(replaced))
}

func TestPromise5ReplacementByANewModuleWaits(t *testing.T) {
	n := newTenant(t, "pg-module")
	n.PublishModules("testdata/modules")
	c := n.Claim("shop", store)
	c.Settle()
	disk := c.Outputs("infra.data")["id"]

	t.Log("The new module renames the resource. Its plan is too large for one Secret.")
	noise := make([]byte, 1100<<10)
	rand.Read(noise)
	moduleWith(n, func(text string) string {
		return strings.ReplaceAll(text, "disk", "volume") + fmt.Sprintf("variable \"noise\" { default = %q }\n", base64.StdEncoding.EncodeToString(noise))
	})
	c.Reconcile()
	c.Expect(expectAsks(c, "infra.data")).To(ContainSubstring("terraform_data.disk"))
	c.Expect(scenario.Names(c.List(scenario.Secret))).To(ContainElement(HaveSuffix(".json-1")))

	t.Log("The next one says that it moved, and only adds.")
	moduleWith(n, func(text string) string {
		return strings.ReplaceAll(text, "disk", "volume") + `
moved {
  from = terraform_data.disk
  to   = terraform_data.volume
}
resource "terraform_data" "label" { input = "new" }`
	})
	c.Settle()
	c.Expect(c.Outputs("infra.data")).To(HaveKeyWithValue("id", disk))
	state := c.One(scenario.Terraform, "infra.data").Text("spec", "backendConfig", "secretSuffix")
	c.Expect(inputsInState(n, state)).To(HaveKeyWithValue("label", "new"))
}

func TestPromise5ReplacementByDriftWaits(t *testing.T) {
	c := newTenant(t, "pg-drift").Claim("shop", appWithBucket)
	c.Settle()

	c.Expect(plane.Cloud.ForceReplacement(c.Cloud("infra.assets"))).To(Succeed())
	c.CheckDrift("infra.assets")
	c.Expect(expectAsks(c, "infra.assets")).To(ContainSubstring("module.cloud.terraform_data."))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))

	t.Log("A hotfix ships meanwhile.")
	c.Edit(`app: {image: "shop:1.1"}`)
	c.AwaitNode("app", claim.Ready, "")
	c.Expect(c.Image("app")).To(Equal("shop:1.1"))

	c.Approve("infra.assets")
	c.Await(claim.Ready)
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "destroy infra.assets", "create infra.assets"))
}

func TestPromise5LostResourceIsNotMadeAgainEmpty(t *testing.T) {
	n := newTenant(t, "pg-lost")
	n.PublishModules("testdata/modules")
	file := filepath.Join(plane.Cloud.Dir, "pg-lost") // A runner pod sees this folder too.
	c := n.Claim("shop", `infra: {data: {module: {source: modules, path: file, variables: {path: ~/.purlin-standin/pg-lost}}}}`)
	c.Settle()

	c.Expect(os.Remove(file)).To(Succeed())
	c.CheckDrift("infra.data")
	c.Expect(expectAsks(c, "infra.data")).To(ContainSubstring("local_file.data"))
	c.Expect(file).NotTo(BeAnExistingFile())

	c.Approve("infra.data")
	c.Await(claim.Ready)
	c.Expect(file).To(BeAnExistingFile())
}

func TestPromise7DriftAfterThePlanIsNotApproved(t *testing.T) {
	c := newTenant(t, "pg-between").Claim("shop", oneBucket)
	c.Settle()
	c.Edit(`infra: {assets: {approval: Manual, bucket: {versioning: true}}}`)
	c.Expect(expectAsks(c, "infra.assets")).To(ContainSubstring("0 to destroy"))

	c.Expect(plane.Cloud.ForceReplacement(c.Cloud("infra.assets"))).To(Succeed())
	shown := c.Approve("infra.assets").Approval
	awaitNewToken(c, "infra.assets", shown)
	c.Expect(expectAsks(c, "infra.assets")).NotTo(ContainSubstring(" 0 to destroy"))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "update infra.assets"))
}

func TestPromise7StalePlanAppliesNothing(t *testing.T) {
	n := newTenant(t, "pg-stale")
	n.PublishModules("testdata/modules")
	c := n.Claim("shop", store)
	c.Settle()
	c.Edit(`infra: {data: {module: {variables: {zone: planted-zone-b}}}}`)
	expectAsks(c, "infra.data")

	applyByHand(n, "store", c.One(scenario.Terraform, "infra.data").Text("spec", "backendConfig", "secretSuffix"), `[{name: zone, value: by-hand}]`)
	state := func() map[string]string {
		return n.SecretData("tfstate-default-" + c.One(scenario.Terraform, "infra.data").Text("spec", "backendConfig", "secretSuffix"))
	}
	byHand, mark := state(), c.Mark()
	awaitNewToken(c, "infra.data", c.Approve("infra.data").Approval)
	expectAsks(c, "infra.data")
	c.Expect(c.Statuses(mark)).To(ContainElement(HaveField("Message", ContainSubstring("stale"))))
	c.Expect(state()).To(Equal(byHand))

	c.Approve("infra.data")
	c.Await(claim.Ready)
	c.Expect(state()).NotTo(Equal(byHand))
}

func awaitNewToken(c *scenario.Claim, id, old string) {
	c.T.Helper()
	c.AwaitStatus("a new token", func(s claim.Status) bool { return !slices.Contains([]string{"", old}, s.Node(id).Approval) })
}

func TestPromise2AHeldNodeAppliesNothing(t *testing.T) {
	c := newTenant(t, "pg-held").Claim("shop", `infra: {first: {queue: {}}, assets: {bucket: {}, dependsOn: [infra.first]}}`)
	c.Settle()
	c.Edit(`infra: {first: {approval: Manual, queue: {maxReceiveCount: 9}}, assets: {bucket: {versioning: true}}}`)
	c.AwaitNode("infra.first", claim.AwaitingApproval, claim.ReasonPlanPending)
	c.Reconcile()

	c.Expect(plane.Cloud.Drift(c.Cloud("infra.assets"))).To(Succeed())
	mark := c.Mark()
	c.CheckDrift("infra.assets")
	c.Reconcile()
	c.Expect(c.History(mark)).NotTo(ContainElement(Satisfy(func(change scenario.Change) bool {
		return change.Is(scenario.Terraform, "infra.assets") && change.Object.Text("spec", "approvePlan") == "auto"
	})))
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets"))
}

func TestPromise8WhatTheModuleMarksIsSensitive(t *testing.T) {
	n := newTenant(t, "pg-marked")
	n.PublishModules("testdata/modules")
	c := n.Claim("shop", `
app: {image: "shop:1", env: {KEY: $(infra.data.key)}}
infra: {data: {module: {source: modules, path: store, variables: {zone: a}, outputs: {id: {}, key: {}}}}}`)
	c.Settle()
	c.Expect(c.Env("app")["KEY"]).To(HavePrefix(standin.PasswordMarker))
	c.Edit(`app: {args: [$(infra.data.key)]}`)
	c.Expect(c.AwaitNode("app", claim.Failed, "SensitiveOutput").Message).To(ContainSubstring("its module marks it sensitive"))
	for _, change := range c.History(scenario.Beginning) {
		if !change.Is(scenario.Secret, "") {
			c.Expect(fmt.Sprint(change.Object)).NotTo(ContainSubstring(standin.PasswordMarker), change.GomegaString())
		}
	}
}

// While a plan is applied, the object refuses every new plan, that of a destroy included.
func TestPromise6ClaimDeletedInMidApply(t *testing.T) {
	n := newTenant(t, "pg-deleted")
	c := n.Claim("shop", `infra: {assets: {bucket: {}, deletionPolicy: Delete}}`)
	c.Settle()
	c.Block("infra.assets")
	c.Edit(`infra: {assets: {bucket: {versioning: true}}}`)
	c.AwaitBlocked("infra.assets")

	self, bucket := c.Object(), c.One(scenario.Terraform, "infra.assets")
	c.Delete(self)
	c.AwaitGone(self)
	c.Release("infra.assets")
	c.AwaitGone(bucket)
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "update infra.assets", "destroy infra.assets"))
}

// A runner dies with its object.
func TestRemovalWaitsForARun(t *testing.T) {
	c := newTenant(t, "pg-running").Claim("shop", oneBucket)
	c.Settle()
	c.Block("infra.assets")
	c.Edit(`infra: {assets: {bucket: {versioning: true}}}`)
	c.AwaitBlocked("infra.assets")

	c.Edit(`infra: null`)
	c.AwaitNode("infra.assets", claim.Removing, "")
	c.Reconcile()
	bucket := c.One(scenario.Terraform, "infra.assets")
	c.Expect(bucket.Terminating()).To(BeFalse())

	c.Release("infra.assets")
	c.AwaitGone(bucket)
	c.Expect(c.Actions("infra.assets")).To(HaveExactElements("create infra.assets", "update infra.assets"))
}
