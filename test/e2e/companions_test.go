//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

const withCompanions = `package c
import "purlin.dev/std"
std.#Catalog
workloads: std.workloads
environments: e: {namespaces: ["*"], values: region: "eu-west-1"}
types: network: std.types.network & {objects: {}}
types: postgres: std.types.postgres & {
	#node: _
	kinds: [{apiVersion: "v1", kind: "Service"}, {apiVersion: "v1", kind: "Secret"}]
	companions: alias: {
		role: "Main"
		manifest: {apiVersion: "v1", kind: "Service", metadata: name: #node.name, spec: {type: "ExternalName", externalName: "$(self.host)"}}
	}
	companions: login: {
		named: "Content"
		manifest: {apiVersion: "v1", kind: "Secret", metadata: name: #node.name + "-login", stringData: PGPASSWORD: "$(self.password)"}
	}
	outputs: secretName: value: "$(object.login)"
}`

func TestAnAppTakesTheSecretBesideAModule(t *testing.T) {
	const companions = "infra.db.objects"
	n := newTenant(t, "companions")
	n.Watch(scenario.Service)
	c := n.Claim("shop", `
crossplane: %s
app: {image: "web:1", envFrom: {secrets: [$(infra.db.secretName)]}}
infra:
  net: {network: {cidr: 10.0.0.0/16}}
  db: {postgres: {subnetIds: [a, b]}, dependsOn: [infra.net], deletionPolicy: Delete}`, n.Offer(catalog.Files{"c.cue": withCompanions}, ""))
	c.Await(claim.Ready)
	expectInOrder(n, applied("infra.db", 1), changed(scenario.Service, companions, 0), changed(scenario.Deployment, "app", 1))
	c.Expect(c.One(scenario.Service, companions).Text("spec", "externalName")).To(Equal(c.Outputs("infra.db")["host"]))
	password := func() string {
		pod := scenario.As[corev1.Pod](c.One(scenario.Pod, "app"))
		return c.SecretData(pod.Spec.Containers[0].EnvFrom[0].SecretRef.Name)["PGPASSWORD"]
	}
	old := password()
	c.Expect(old).To(And(Not(BeEmpty()), Equal(c.Outputs("infra.db")["password"])))

	t.Log("A new password passes through the companions to new pods.")
	oldPod := c.One(scenario.Pod, "app")
	c.Settle()
	c.Expect(plane.Cloud.RotatePassword(c.Cloud("infra.db"))).To(Succeed())
	c.CheckDrift("infra.db")
	c.AwaitGone(oldPod)
	c.Settle()
	c.Expect(password()).To(And(Not(Equal(old)), Equal(c.Outputs("infra.db")["password"])))
	c.Expect(c.Objects(scenario.Secret, companions)).To(HaveLen(1), "the old password is retired")

	t.Log("A teardown takes the app, then the companions, and then the module.")
	app, alias, module := c.One(scenario.Deployment, "app"), c.One(scenario.Service, companions), c.One(scenario.Terraform, "infra.db")
	c.Delete(c.Object())
	c.AwaitGone(app, alias, module)
	expectInOrder(n, gone(app), gone(alias), deleting(module))
}
