//go:build e2e

package platform

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/xrd"
	"github.com/purlin-dev/purlin/test/scenario"
)

// holderOf returns the client of a user who has one of the package's roles in the namespace. Its writes are dry runs.
func holderOf(n *scenario.Tenant, role string) client.Client {
	n.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]q}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]q}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]q}]`, role)
	config := rest.CopyConfig(plane.RESTConfig)
	config.Impersonate.UserName = role
	c, err := client.New(config, client.Options{DryRun: new(true)})
	n.Expect(err).NotTo(HaveOccurred())
	return c
}

func TestOnlyThePlatformPicksACatalog(t *testing.T) {
	t.Parallel()
	const app = `app: {image: "example.com/web:1.0.0"}`
	n := scenario.NewTenant(t, plane, "pin-prod")
	c := n.Claim("web", app)
	c.Settle()
	editor, releaser := holderOf(n, "purlin:editor"), holderOf(n, "purlin:releaser")

	edit := func(as client.Client, spec string) error {
		patch, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
		n.Expect(err).NotTo(HaveOccurred())
		return as.Patch(t.Context(), scenario.Unstructured(c.Object()), client.RawPatch(types.MergePatchType, patch))
	}
	create := func(spec string) error {
		o := &unstructured.Unstructured{}
		n.Expect(yaml.Unmarshal([]byte("{apiVersion: "+claim.APIVersion+", kind: "+claim.Kind+", spec: {"+spec+"}}"), o)).To(Succeed())
		o.SetNamespace(n.Namespace)
		o.SetName("new")
		return editor.Create(t.Context(), o)
	}
	eventually(n, func() error { return edit(editor, "app: {replicas: 3}") }).Should(Succeed())
	n.Expect(create(app)).To(Succeed())
	n.Expect(create(app + ", crossplane: {}")).To(Succeed())

	denied := MatchError(ContainSubstring("takes the pin verb"))
	for _, choice := range []string{
		follow("canary"),
		"crossplane: {compositionRef: {name: other}}",
		"crossplane: {compositionSelector: {matchLabels: {a: b}}}",
		"crossplane: {compositionRevisionRef: {name: older}}",
		"crossplane: {compositionUpdatePolicy: Manual}",
		"crossplane: {resourceRefs: [{apiVersion: v1, kind: Secret, name: other}]}",
	} {
		eventually(n, func() error { return create(app + ", " + choice) }).Should(denied, choice)
		n.Expect(edit(editor, choice)).To(denied, choice)
		eventually(n, func() error { return edit(releaser, choice) }).Should(Succeed(), choice)
	}
	n.Expect(edit(editor, "crossplane: {compositionRevisionSelector: null}")).To(denied)
	n.Expect(edit(editor, "crossplane: null")).To(denied)

	// Not even the platform can name a second Composition.
	c.Edit("crossplane: {compositionRef: {name: other}}")
	eventually(n, func() string { return c.Object().Text("spec", "crossplane", "compositionRef", "name") }).Should(Equal(xrd.Name))
}
