//go:build e2e

package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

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
