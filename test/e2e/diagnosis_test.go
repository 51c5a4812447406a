//go:build e2e

package e2e

import (
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
)

const oneBucket = `infra: {assets: {bucket: {}}}`

// expectSays waits for the bucket to fail for a reason, and expects the claim's one line to explain it.
func expectSays(c *scenario.Claim, reason, message string) {
	c.T.Helper()
	c.AwaitNode("infra.assets", claim.Failed, reason)
	c.Expect(c.Await(claim.Failed).Message).To(MatchRegexp(message))
}

func TestSaysThatTheSourceIsMissing(t *testing.T) {
	n := newTenant(t, "say-source")
	n.Delete(n.Get(sourcev1.GroupVersion.WithKind(sourcev1.OCIRepositoryKind), controlplane.ModuleSource))
	c := n.Claim("shop", oneBucket)
	expectSays(c, "SourceMissing", `^infra.assets cannot get its module: .*purlin-modules.* not found`)

	n.Publish(controlplane.ModuleSource, standin.Modules())
	c.Await(claim.Ready)
}

func TestSaysThatTheRunnerIsMissing(t *testing.T) {
	n := newTenant(t, "say-runner")
	n.Delete(n.Get(scenario.ServiceAccount, "tf-runner"))
	c := &scenario.Claim{Tenant: n, Name: "shop"}
	c.Block("infra.assets") // Here the real controller runs with no pod, and so would not miss the account.
	n.Claim("shop", oneBucket)
	expectSays(c, "RunnerMissing", `^infra.assets cannot run, as this namespace has no ServiceAccount tf-runner`)

	n.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: tf-runner}}`)
	c.Release("infra.assets")
	c.Await(claim.Ready)
}

func TestSaysThatANameIsTaken(t *testing.T) {
	n := newTenant(t, "say-name")
	n.Apply(`{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {ports: [{port: 22}]}}`)
	theirs := n.Get(scenario.Service, "shop")
	c := n.Claim("shop", `app: {image: "shop:1", port: 8080}`)
	c.Expect(c.AwaitNode("app", claim.Failed, "NameTaken").Message).To(ContainSubstring("cannot make Service shop, which exists and is not this claim's"))
	c.Reconcile()
	c.Expect(n.Get(scenario.Service, "shop")).To(Equal(theirs))
	c.Expect(versions(c)).To(BeEmpty())

	n.Delete(theirs)
	c.Await(claim.Ready)
}

func TestSaysThatTheStateIsLocked(t *testing.T) {
	c := newTenant(t, "say-lock").Claim("shop", oneBucket)
	c.Settle()
	lock := "lock-tfstate-default-" + c.One(scenario.Terraform, "infra.assets").Text("spec", "backendConfig", "secretSuffix")
	c.Apply(`
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: %s
  annotations: {app.terraform.io/lock-info: '{"ID": "a-laptop"}'}
spec: {holderIdentity: a-laptop}`, lock)
	c.Edit(`infra: {assets: {bucket: {versioning: true}}}`)
	expectSays(c, "StateLocked", `^infra.assets cannot lock its state, which is held as a-laptop`)

	c.Delete(c.Get(schema.FromAPIVersionAndKind("coordination.k8s.io/v1", "Lease"), lock))
	c.Annotate(claim.AnnotationRetry, "infra.assets=1")
	c.Await(claim.Ready)
}

func TestSaysWhatIsWrongWithAModule(t *testing.T) {
	n := newTenant(t, "say-module")
	n.PublishModules("testdata/modules")
	c := n.Claim("shop", `infra: {assets: {module: {source: modules, path: echo, outputs: {txet: {}}}}}`)
	expectSays(c, "PlanFailed", `^infra.assets failed to plan: No value for required variable: .*"text"`)

	c.Edit(`infra: {assets: {module: {variables: {text: hello}}}}`)
	expectSays(c, "OutputMissing", `^infra.assets .*output.*txet`)

	c.Edit(`infra: {assets: {module: {outputs: {txet: null, text: {}}}}}`)
	c.Await(claim.Ready)
}

func TestSaysThatANodeIsPastItsTimeout(t *testing.T) {
	n := newTenant(t, "say-timeout")
	c := &scenario.Claim{Tenant: n, Name: "shop"}
	c.Block("infra.assets")
	n.Claim("shop", `infra: {assets: {bucket: {}, timeout: 2s}}`)
	expectSays(c, "DeadlineExceeded", `^infra.assets is not healthy after 2s`)

	c.Release("infra.assets")
	c.Await(claim.Ready)
}
