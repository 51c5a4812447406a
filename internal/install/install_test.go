package install

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/function"
)

func load(g Gomega, text string) *catalog.Catalog {
	c, err := catalog.Load(catalog.Files{"catalog.cue": "package catalog\nimport \"purlin.dev/std\"\nstd.#Catalog\n" + text})
	g.Expect(err).NotTo(HaveOccurred())
	return c
}

func TestCrossplaneMayWriteOnlyTheCatalogsKinds(t *testing.T) {
	g := NewWithT(t)
	c := load(g, `environments: std.environments
types: t: kinds: [for k in ["Key", "Index", "Policy", "Class"] {apiVersion: "a.example/v1", kind: k}, {apiVersion: "a.example/v1", kind: "Redis", resource: "redis"}]`)
	var written []string
	for _, rule := range crossplaneRole(c)["rules"].([]rbacv1.PolicyRule) {
		if slices.Contains(rule.Verbs, "create") {
			written = append(written, rule.Resources...)
		}
	}
	g.Expect(written).To(ConsistOf("secrets", "terraforms", "keys", "indexes", "policies", "classes", "redis"))
}

func TestTenantFollowsItsEnvironment(t *testing.T) {
	g := NewWithT(t)
	c := load(g, `workloads: std.workloads
environments: dev: {namespaces: ["*-dev"], flux: serviceAccountName: "tf-runner"}
environments: prod: {
	namespaces: ["*-prod"]
	runner: {serviceAccountName: "prod-runner", secrets: ["aws"]}
	flux: serviceAccountName: "prod-flux"
	sources: "purlin-modules": {name: "shared", namespace: "flux-system"}
}`)
	objects, notes, err := tenant(c, "a-prod", Options{Registry: "oci://registry.example.com/p/", Tag: "v1.0.0"})
	g.Expect(err).NotTo(HaveOccurred())
	var names []string
	for _, o := range objects {
		names = append(names, resource.Object(o).Text("metadata", "namespace")+" "+resource.Object(o).Text("kind")+" "+resource.Object(o).Ref().Name)
	}
	g.Expect(names).To(ContainElements("a-prod ServiceAccount prod-runner", "a-prod ServiceAccount prod-flux", "flux-system OCIRepository shared"))
	g.Expect(json.Marshal(objects)).To(ContainSubstring(`"url":"oci://registry.example.com/p/purlin-modules"`))
	g.Expect(notes).To(ConsistOf(HaveSuffix("Secrets yourself: aws")))

	_, _, err = tenant(c, "a-dev", Options{})
	g.Expect(err).To(MatchError(ContainSubstring("gives Flux the runner's ServiceAccount")))
}

func TestInputCRDHasEveryField(t *testing.T) {
	var fields []string
	for field := range reflect.TypeFor[function.Input]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, name)
	}
	properties := resource.Object(inputCRD()).List("spec", "versions")[0].Map("schema", "openAPIV3Schema", "properties")
	NewWithT(t).Expect(slices.Collect(maps.Keys(properties))).To(ConsistOf(fields))
}
