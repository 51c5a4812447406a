//go:build e2e

package e2e

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestSharedNetworkExample(t *testing.T) {
	n := newTenant(t, "share")
	user := n.ClaimFile(scenario.Path("examples/shared-network/claim.yaml"))
	user.AwaitNode("infra.net", claim.Waiting, "OwnerMissing")

	owner := n.ClaimFile(scenario.Path("examples/shared-network/network.yaml"))
	user.Settle()
	expectInOrder(n, applied("infra.net", 1), changed(scenario.Terraform, "infra.db", 1))
	net, db := owner.One(scenario.Terraform, "infra.net"), user.One(scenario.Terraform, "infra.db")
	n.Expect(db.Get("spec", "vars")).To(ContainElement(And(
		HaveKeyWithValue("name", "subnet_ids"), HaveKeyWithValue("value", WithTransform(json.Marshal, MatchJSON(owner.Outputs("infra.net")["subnet_ids"]))))))

	t.Log("A claim that is not listed gets nothing.")
	stranger := n.Claim("stranger", `infra: {net: {ref: {claim: network, key: net}}}`)
	n.Expect(stranger.AwaitNode("infra.net", claim.Failed, "NotShared").Message).To(ContainSubstring("list stranger in its shareWith"))
	n.Expect(stranger.Status().Outputs).To(BeEmpty())

	t.Log("The owner cannot remove the network from under the database.")
	owner.Edit(`infra: null`)
	owner.AwaitNode("infra.net", claim.Removing, "InUse")
	user.AwaitNode("infra.db", claim.Held, claim.ReasonBlocked)
	user.Reconcile()
	owner.Reconcile()

	n.Delete(user.Object())
	n.AwaitGone(net)
	expectInOrder(n, gone(db), deleting(net))
}

func TestSharedEntryGatesItsUsers(t *testing.T) {
	n := newTenant(t, "share-gate")
	owner := n.Claim("data", `infra: {db: {postgres: {subnetIds: [a, b]}, shareWith: [shop]}}`)
	user := n.Claim("shop", `
app: {image: "shop:1", env: {PASSWORD: $(infra.db.password)}}
infra: {db: {ref: {claim: data, key: db}}}`)
	user.Await(claim.Ready)
	n.Expect(user.Env("app")).To(HaveKeyWithValue("PASSWORD", owner.Outputs("infra.db")["password"]))

	owner.Edit(`infra: {db: {postgres: {size: large}, approval: Manual}}`)
	owner.Await(claim.AwaitingApproval)
	user.AwaitNode("infra.db", claim.Waiting, "OwnerNotReady")
	user.Edit(`app: {image: "shop:2"}`)
	user.AwaitNode("app", claim.Held, claim.ReasonBlocked)
	n.Expect(user.Image("app")).To(Equal("shop:1"))

	owner.Approve("infra.db")
	user.Await(claim.Ready)
	n.Expect(user.Image("app")).To(Equal("shop:2"))
}

func TestSharingAcrossNamespaces(t *testing.T) {
	data := newTenant(t, "export-data")
	team := scenario.NewTenant(t, plane, "export-team")
	const spec = `
app: {image: "shop:1", env: {KEY: $(infra.key.value)}}
infra: {key: {ref: {namespace: export-data, claim: owner, key: key}}}`
	stranger := team.Claim("stranger", spec)
	toldOfNothing := stranger.AwaitNode("infra.key", claim.Waiting, "NotShared")

	owner := data.Claim("owner", `infra: {key: {random: {}, deletionPolicy: Delete, shareWith: [export-team/shop, stranger], export: {outputs: [value]}}}`)
	user := team.Claim("shop", spec)
	user.Await(claim.Ready)
	key := data.Get(scenario.Secret, owner.Await(claim.Ready).Node("infra.key").Object.Name)
	team.Expect(user.Env("app")).To(HaveKeyWithValue("KEY", data.SecretData(key.Ref().Name)["value"]))
	stranger.Reconcile()
	team.Expect(stranger.Status().Node("infra.key")).To(Equal(toldOfNothing))

	t.Log("An edit cannot remove the entry from under its user.")
	data.Eventually(func() string { return data.Get(scenario.Secret, key.Ref().Name).Label("crossplane.io/in-use") }).Should(Equal("true"))
	owner.Edit(`infra: null`)
	data.Expect(owner.AwaitNode("infra.key", claim.Removing, "InUse").Message).To(ContainSubstring("the claim export-team/shop"))
	user.AwaitNode("infra.key", claim.Failed, "NotShared")

	t.Log("Nor can the deletion of its claim, which ends once the user has gone.")
	owner.Edit(`infra: {key: {random: {}, deletionPolicy: Delete, shareWith: [export-team/shop], export: {outputs: [value]}}}`)
	user.Await(claim.Ready)
	export := data.Get(scenario.Secret, owner.Settle().Node("infra.key").Shared.Export.Secret)
	data.Delete(owner.Object())
	data.Eventually(func() string {
		return data.Get(scenario.Secret, key.Ref().Name).Annotation("usage.crossplane.io/deletion-attempt-with-policy")
	}).ShouldNot(BeEmpty(), "the garbage collector tries, and is refused")
	user.AwaitNode("app", claim.Held, claim.ReasonBlocked)
	data.Expect(data.Get(scenario.Secret, export.Ref().Name).UID()).To(Equal(export.UID()))

	team.Delete(user.Object())
	data.AwaitGone(key, export)
}
