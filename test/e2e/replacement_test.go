//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestRenameNeedsMovedFrom(t *testing.T) {
	c := newTenant(t, "rm-rename").Claim("shop", appWithBucket)
	c.Edit(`infra: {assets: {deletionPolicy: Delete}}`)
	c.Settle()
	before, bucket, env := versions(c), c.One(scenario.Terraform, "infra.assets"), c.Env("app")

	c.Edit(`{app: {env: {BUCKET: $(infra.media.name)}}, infra: {assets: null, media: {bucket: {}, deletionPolicy: Delete}}}`)
	c.Expect(c.AwaitNode("infra.media", claim.Failed, claim.ReasonRenamed).Message).To(ContainSubstring("add movedFrom: assets"))
	c.Reconcile()
	c.Expect(versions(c)).To(Equal(before))

	c.Edit(`infra: {media: {movedFrom: assets}}`)
	c.Expect(c.Settle().Nodes).To(ConsistOf(HaveField("ID", "infra.media"), HaveField("ID", "app")))
	c.Expect(c.One(scenario.Terraform, "infra.media").UID()).To(Equal(bucket.UID()))
	c.Expect(c.Env("app")).To(Equal(env))
	c.Expect(c.Objects(scenario.ReplicaSet, "app")).To(HaveLen(1), "a move rolls no pod")
	c.Expect(c.Actions("infra.assets", "infra.media")).To(HaveExactElements("create infra.assets"))
}

func TestReplacementIsRefused(t *testing.T) {
	c := newTenant(t, "rm-replace").Claim("shop", `infra: {net: {network: {cidr: 10.20.0.0/16}, deletionPolicy: Delete}}`)
	c.Settle()
	before := versions(c)

	for _, change := range []struct{ patch, message string }{
		{`infra: {net: {network: {cidr: 10.30.0.0/16}}}`, `cannot change its network.cidr from "10.20.0.0/16" to "10.30.0.0/16"`},
		{`infra: {net: {network: null, bucket: {}}}`, `cannot change its type from "network`},
	} {
		c.Edit(change.patch)
		c.Expect(c.AwaitNode("infra.net", claim.Failed, claim.ReasonChangeRefused).Message).To(ContainSubstring(change.message))
		c.Reconcile()
		c.Expect(versions(c)).To(Equal(before))
	}

	c.Edit(`infra: {net: {network: {cidr: 10.20.0.0/16}, bucket: null}}`)
	c.Await(claim.Ready)
	c.Expect(versions(c)).To(Equal(before))
}

func TestReplacingParameterNeedsApproval(t *testing.T) {
	c := newTenant(t, "rm-version").Claim("shop", `infra: {db: {postgres: {subnetIds: [a, b]}}}`)
	c.Await(claim.Ready)

	c.Edit(`infra: {db: {postgres: {version: "18"}}}`)
	c.Expect(c.Await(claim.AwaitingApproval).Message).To(ContainSubstring("since its postgres.version changed"))
	c.Expect(c.Actions("infra.db")).To(HaveLen(1))
	c.Approve("infra.db")
	c.Await(claim.Ready)

	t.Log("Later changes are automatic again.")
	c.Edit(`infra: {db: {postgres: {storage: 40}}}`)
	c.Await(claim.Ready)
	c.Expect(c.Actions("infra.db")).To(HaveExactElements("create infra.db", "update infra.db", "update infra.db"))
}
