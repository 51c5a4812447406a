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
	g.Expect(written).To(ConsistOf("secrets", "terraforms", "ocirepositories", "gitrepositories", "keys", "indexes", "policies", "classes", "redis"))
}

func TestAPackageNamesTheModulesThatItPushes(t *testing.T) {
	g := NewWithT(t)
	own := "sha256:" + strings.Repeat("a", 64)
	files := catalog.Files{"catalog.cue": `package catalog
import "purlin.dev/std"
std.#Catalog
environments: [name=_]: namespaces: [name]
environments: plain: {}
environments: own: sources: "purlin-modules": digest: "` + own + `"
environments: git: sources: "purlin-modules": kind: "GitRepository"`}
	c, err := catalog.Load(files)
	g.Expect(err).NotTo(HaveOccurred())
	p, err := Generate(c, Options{Files: files, Registry: "registry.example.com/p", Tag: "v1.0.0"})
	g.Expect(err).NotTo(HaveOccurred())
	pushed, err := p.Artifacts[0].Digest()
	g.Expect(err).NotTo(HaveOccurred())

	files, err = catalogIn(p.Files[compositionFile])
	g.Expect(err).NotTo(HaveOccurred())
	c, err = catalog.Load(files)
	g.Expect(err).NotTo(HaveOccurred())
	digests := map[string]string{}
	for _, env := range c.DescribeEnvironments() {
		digests[env.Name] = env.Sources["purlin-modules"].Digest
	}
	g.Expect(digests).To(Equal(map[string]string{"plain": pushed, "own": own, "git": ""}))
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
	g.Expect(names).To(ContainElements("a-prod ServiceAccount prod-runner", "a-prod ServiceAccount prod-flux", "flux-system OCIRepository shared",
		"a-prod Service tf-runner", "a-prod PodDisruptionBudget purlin-runners"))
	g.Expect(json.Marshal(objects)).To(ContainSubstring(`"url":"oci://registry.example.com/p/purlin-modules"`))
	g.Expect(notes).To(ConsistOf(HaveSuffix("Secrets yourself: aws")))

	_, _, err = tenant(c, "a-dev", Options{})
	g.Expect(err).To(MatchError(ContainSubstring("gives Flux the runner's ServiceAccount")))
}

func TestOnlyTheControllerReachesRunners(t *testing.T) {
	for name, tc := range map[string]struct{ runner, namespace, labels string }{
		"Chart":     {"", "flux-system", `{"app.kubernetes.io/name": "tofu-controller"}`},
		"Elsewhere": {`controller: {namespace: "tofu", labels: app: "c"}`, "tofu", `{"app": "c"}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(json.Marshal(tenantObject(g, tc.runner, "NetworkPolicy")["spec"])).To(MatchJSON(`{
				"podSelector": {"matchLabels": {"app.kubernetes.io/name": "tf-runner"}}, "policyTypes": ["Ingress"],
				"ingress": [{"from": [{
					"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "` + tc.namespace + `"}},
					"podSelector": {"matchLabels": ` + tc.labels + `}}]}]}`))
		})
	}
}

func TestTenantHoldsTheProviderMirror(t *testing.T) {
	g := NewWithT(t)
	g.Expect(tenantObject(g, "", "Secret")).To(BeNil())
	secret := tenantObject(g, `providerMirror: "https://mirror.example.com/p/"`, "Secret")
	g.Expect(secret.Ref().Name).To(Equal("purlin-provider-mirror"))
	g.Expect(secret.Map("stringData")).To(And(HaveLen(1), HaveKeyWithValue(HaveSuffix(".tfrc"), ContainSubstring(`url = "https://mirror.example.com/p/"`))))
}

// tenantObject returns a tenant's object of a kind, or nil, in an environment with these settings for runners.
func tenantObject(g Gomega, runner, kind string) resource.Object {
	objects, _, err := tenant(load(g, `environments: e: {namespaces: ["*"], runner: {`+runner+`}}`), "a", Options{})
	g.Expect(err).NotTo(HaveOccurred())
	for _, o := range objects {
		if o["kind"] == kind {
			return o
		}
	}
	return nil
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
