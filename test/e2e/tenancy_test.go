//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestPromise9TenantsStayHome(t *testing.T) {
	n := newTenant(t, "p9")
	n.PublishModules("testdata/modules")

	t.Log("A claim cannot choose what the catalog does not offer.")
	for name, tc := range map[string]struct{ spec, message string }{
		"source":  {`infra: {x: {module: {source: purlin-modules, path: identity}}}`, `opens no source "purlin-modules"`},
		"backend": {`infra: {x: {bucket: {}, state: {backend: other, key: x}}}`, `offers no backend "other"`},
		"type":    {`infra: {x: {peering: {kubeconfigSecret: remote}}}`, "does not offer this type"},
		"account": {`app: {image: "shop:1", serviceAccountName: tf-runner}`, "serviceAccountName"},
		"state":   {`app: {image: "shop:1", env: {STATE: $(secrets.tfstate-default-x.tfstate)}}`, "tfstate-default-x"},
	} {
		c := n.Claim(name, tc.spec)
		c.Expect(c.Await(claim.Invalid).Message).To(ContainSubstring(tc.message))
		c.Expect(versions(c)).To(BeEmpty())
	}

	t.Log("It cannot use what a claim in another namespace shares.")
	scenario.NewTenant(t, plane, "p9-next-door").Claim("owner", `infra: {assets: {bucket: {}, shareWith: [guest]}}`).Await(claim.Ready)
	n.Claim("guest", `infra: {assets: {ref: {claim: owner, key: assets}}}`).AwaitNode("infra.assets", claim.Waiting, "OwnerMissing")

	t.Log("Its text stays text.")
	const text = `"\(input) ${var.text} %{if true}x%{endif} {{ .values }}` + "\n- a: b # c"
	c := n.Claim("text", `
app: {image: "shop:1", env: {TEXT: $(infra.echo.text)}}
infra: {echo: {module: {source: modules, path: echo, variables: {text: %q}, outputs: {text: {}}}}}`, text)
	c.Await(claim.Ready)
	c.Expect(c.Env("app")).To(HaveKeyWithValue("TEXT", text))
}

// Joined by a dash, these two claims' names and keys are the same.
func TestSimilarNamesDoNotCollide(t *testing.T) {
	n := newTenant(t, "p9-names")
	first, second := n.Claim("a-b", `infra: {c: {bucket: {}}}`), n.Claim("a", `infra: {b-c: {bucket: {}}}`)
	n.Expect(first.Await(claim.Ready).Outputs["c"]["name"]).NotTo(Equal(second.Await(claim.Ready).Outputs["b-c"]["name"]))
	n.Expect(n.List(scenario.Terraform)).To(HaveLen(2))
}

var tenantsCatalog = catalog.Files{"catalog.cue": `package platform

import "purlin.dev/std"

std.#Catalog
workloads: std.workloads
environments: all: {
	namespaces: ["*"]
	tenants: values: account: annotation: "acme.example/account"
	tenants: labels: "acme.example/cost-centre": {}
}
`}

func TestPromise9HostsAndNamespaceValues(t *testing.T) {
	n, other := newTenant(t, "p9-hosts"), scenario.NewTenant(t, plane, "p9-hosts-too")
	patch := func(n *scenario.Tenant, metadata string) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Namespace}}
		n.Expect(plane.Client.Patch(t.Context(), namespace, client.RawPatch(types.MergePatchType, []byte(`{"metadata":`+metadata+`}`)))).To(Succeed())
	}
	ingress := schema.FromAPIVersionAndKind("networking.k8s.io/v1", "Ingress")

	t.Log("A claim waits for the values of its Namespace, and follows them.")
	c := n.Claim("shop", `
crossplane: %s
app: {image: "shop:1", port: 8080, env: {ACCOUNT: $(env.account)}, routes: {web: {host: shop.p9.test}}}`, n.Offer(tenantsCatalog, ""))
	c.Expect(c.Await(claim.Invalid).Message).To(ContainSubstring("lacks the annotation acme.example/account"))
	patch(n, `{"labels":{"acme.example/cost-centre":"4711"},"annotations":{"acme.example/account":"first"}}`)
	c.Await(claim.Ready)
	c.Expect(c.Env("app")).To(HaveKeyWithValue("ACCOUNT", "first"))
	c.Expect(c.One(ingress, "app").Label("acme.example/cost-centre")).To(Equal("4711"))
	patch(n, `{"annotations":{"acme.example/account":"second"}}`)
	c.Eventually(func() map[string]string { return c.Env("app") }).Should(HaveKeyWithValue("ACCOUNT", "second"))

	t.Log("Another namespace cannot have its host, until it shares that.")
	guest := other.Claim("guest", `app: {image: "shop:1", port: 8080, routes: {web: {host: shop.p9.test, path: /login}}}`)
	guest.Expect(guest.AwaitNode("app", claim.Failed, "HostTaken").Message).NotTo(ContainSubstring(n.Namespace))
	other.Expect(other.List(ingress)).To(BeEmpty())
	c.Edit(`app: {routes: {web: {annotations: {%s: %s}}}}`, claim.AnnotationShareHosts, other.Namespace)
	guest.Await(claim.Ready)

	t.Log("Of two claims that come at once, one gets a host.")
	const racer = `app: {image: "shop:1", port: 8080, routes: {web: {host: race.p9.test}}}`
	first, second := n.Claim("racer", racer), other.Claim("racer", racer)
	n.Eventually(func() []claim.Phase { return []claim.Phase{first.Status().Phase, second.Status().Phase} }).Should(ConsistOf(claim.Ready, claim.Failed))
	n.Eventually(func() []string { return scenario.Names(append(n.List(ingress), other.List(ingress)...)) }).Should(ConsistOf("shop-web", "guest-web", "racer-web"))

	t.Log("An allowance on the Namespace needs no catalog.")
	patch(other, `{"annotations":{"`+claim.AnnotationAllowedHosts+`":"*.guest.p9.test"}}`)
	guest.Edit(`app: {routes: {web: {host: free.p9.test}}}`)
	guest.AwaitNode("app", claim.Failed, "HostNotAllowed")
}
