//go:build e2e

package rollout

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/rollout"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

var (
	plane *controlplane.Plane
	each  = flag.Int("claims", 20, "how many claims each of the three environments has")
	// OpenTofu takes most of the test's time.
	books = flag.Int("modules", 3, "how many of those run a module, from 2 up to all; the others have a type of objects")
)

func TestMain(m *testing.M) {
	plane = scenario.Start(controlplane.Config{Flux: true, Manifests: []string{}})
	os.Exit(scenario.Run(m, plane))
}

const (
	catalog = `package catalog
import "purlin.dev/std"
std.#Catalog
workloads: std.workloads
types: notes: {
	#params: %[1]s!: string @var(title) %[2]s
	module: {source: "modules", path: %[3]q}
	outputs: title: {}
}
types: card: {
	#params: %[1]s!: string %[2]s
	#node: _
	kinds: [{apiVersion: "v1", kind: "ConfigMap"}]
	objects: card: {role: "Main", manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: #node.name, data: text: #params.%[1]s}}
	outputs: title: value: #params.%[1]s
}
environments: [Name=string]: {namespaces: ["*-\(Name)"], cluster: "main", sources: modules: {}}
environments: {dev: {}, staging: {}, prod: floor: deletionPolicy: "Retain"}
`
	module = `
variable "title" { type = string }
resource "terraform_data" "book" { input = var.title }
output "title" { value = terraform_data.book.output }
`
	margin = `resource "terraform_data" "margin" {}` + "\n"
	// torn cannot be planned.
	torn = `output "torn" { value = tonumber(var.title) }` + "\n"

	spec = `{app: {image: "example.com/diary:1.0.0", env: {TITLE: $(infra.book.title)}}, infra: {book: {%s: {name: Diary}}}}`

	// The operator has the rollout's role and no other, so it could approve nothing.
	bindings = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "purlin:%[2]s"}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]`
)

// A fleet has a namespace for each environment, in the order of the waves.
type fleet struct {
	*WithT
	t        *testing.T
	registry string
	tenants  []*scenario.Tenant
}

// purlin runs a command line, and checks its exit code.
func (f *fleet) purlin(code int, line string) string {
	f.t.Helper()
	began := time.Now()
	cmd := exec.CommandContext(f.t.Context(), scenario.Path("bin/purlin"), strings.Fields(line)...)
	cmd.Env = []string{"KUBECONFIG=" + plane.Kubeconfig, "HOME=" + plane.Dir}
	out, _ := cmd.CombinedOutput()
	f.Expect(cmd.ProcessState.ExitCode()).To(Equal(code), "purlin %s\n%s", line, out)
	if strings.HasPrefix(line, "rollout") {
		f.t.Logf("$ purlin %s (%s)\n%s", line, time.Since(began).Round(time.Second), out)
	}
	return string(out)
}

// publish packages a version with its module, pushes it, and applies it as the manual says.
func (f *fleet) publish(version, channel, param, attribute, path, terraform string) {
	dir, out := f.t.TempDir(), f.t.TempDir()
	f.Expect(os.CopyFS(dir, fstest.MapFS{
		"catalog.cue":                  {Data: fmt.Appendf(nil, catalog, param, attribute, path)},
		"modules/" + path + "/main.tf": {Data: []byte(terraform)},
	})).To(Succeed())
	f.purlin(0, fmt.Sprintf("package --catalog %s --out %s --registry %s --tag %s --channel %s --function none --push", dir, out, f.registry, version, channel))
	rights, err := filepath.Glob(filepath.Join(out, "rbac/*.yaml"))
	f.Expect(err).NotTo(HaveOccurred())
	for _, path := range append(rights, filepath.Join(out, "configuration/definition.yaml"), filepath.Join(out, "configuration/composition.yaml")) {
		text, err := os.ReadFile(path)
		f.Expect(err).NotTo(HaveOccurred())
		f.Expect(plane.Apply(f.t.Context(), "", string(text))).To(Succeed())
	}
}

// summary returns a line for each claim: its phase, its version, and how it picks that.
func (f *fleet) summary(n *scenario.Tenant) []string {
	var lines []string
	for _, o := range n.List(scenario.AppWithInfra) {
		s, picks := claim.StatusOf(o), o.Map("spec", "crossplane")
		if s.ObservedGeneration != o.Generation() {
			s.Phase = claim.Progressing
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprint(s.Phase, " ", s.CatalogVersion, " ", picks["compositionUpdatePolicy"], " ",
			picks.Text("compositionRevisionSelector", "matchLabels", rollout.LabelChannel), " ", o.Annotation(rollout.Annotation))))
	}
	return lines
}

func (f *fleet) awaitAll(version string) {
	f.t.Helper()
	for _, n := range f.tenants {
		n.Eventually(func() []string { return f.summary(n) }).WithPolling(2 * time.Second).WithTimeout(10 * time.Minute).Should(HaveEach("Ready " + version + " Automatic stable"))
	}
}

// pods returns each pod's UID, and each Deployment's with its generation.
func (f *fleet) pods() []string {
	var ids []string
	for _, n := range f.tenants {
		for _, o := range slices.Concat(n.List(scenario.Pod), n.List(scenario.Deployment)) {
			ids = append(ids, fmt.Sprint(o.UID(), " ", o.Generation()))
		}
	}
	return ids
}

// claimChanges returns the writes to a tenant's claims that satisfy ok, oldest first.
func claimChanges(n *scenario.Tenant, since scenario.Mark, ok func(resource.Object, claim.Status) bool) []scenario.Change {
	return slices.DeleteFunc(n.History(since), func(c scenario.Change) bool {
		return !c.Is(scenario.AppWithInfra, "") || !ok(c.Object, claim.StatusOf(c.Object))
	})
}

func pinned(o resource.Object, _ claim.Status) bool { return o.Annotation(rollout.Annotation) != "" }

func TestAFleetTakesANewCatalogAndSurvivesABadOne(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	f := &fleet{WithT: NewWithT(t), t: t, registry: server.Listener.Addr().String() + "/platform"}
	f.publish("v1.0.0", "stable", "name", "", "notes", module)
	f.Expect(plane.Apply(t.Context(), "", fmt.Sprintf(bindings, "operator", "rollout")+"\n---"+fmt.Sprintf(bindings, "editor", "editor"))).To(Succeed())
	for _, env := range []string{"dev", "staging", "prod"} {
		n := scenario.NewTenant(t, plane, "team-"+env)
		n.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: modules},
  spec: {url: "oci://%s/modules", insecure: true, ref: {tag: v1.0.0}, interval: 1h}}`, f.registry)
		for i := range *each {
			if i < *books {
				n.Claim(fmt.Sprint("diary-", i), spec, "notes")
			} else {
				n.Claim(fmt.Sprint("memo-", i), spec, "card")
			}
		}
		f.tenants = append(f.tenants, n)
	}
	dev := f.tenants[0]
	f.awaitAll("v1.0.0")
	pods, start := f.pods(), dev.Mark()
	f.Expect(pods).To(HaveLen(2 * 3 * *each))

	// v2 renames the parameter of both types, and has a module in another folder that makes one more resource.
	const renamed, waves = "@renamedFrom(name)", " --wave *-dev --wave *-staging --soak 1s --as operator"
	f.publish("v2.0.0", "none", "title", renamed, "notebook", module+margin)
	first := &scenario.Claim{Tenant: dev, Name: "diary-0"}
	first.Reconcile()
	f.Expect(f.summary(dev)).To(HaveEach("Ready v1.0.0 Automatic stable"), "publishing moves nothing")
	f.expectOnlyThePlatformMarks(first)

	f.Expect(f.purlin(0, "rollout start v2.0.0 --parallel 20"+waves)).To(ContainSubstring("Rollout from v1.0.0 to v2.0.0: Complete"))
	f.awaitAll("v2.0.0")
	f.expectEachWaveWaited(start)
	for _, n := range f.tenants {
		f.Expect(n.List(scenario.Terraform)).To(HaveLen(*books))
		for _, o := range n.List(scenario.AppWithInfra) {
			f.Expect(claim.StatusOf(o).Warnings).To(ConsistOf(ContainSubstring("it is now title")))
		}
		for _, o := range n.List(scenario.Terraform) {
			f.Expect(o.Text("spec", "path")).To(HaveSuffix("notebook"))
			f.Expect(stateOf(n, o)).To(ContainSubstring(`"margin"`))
		}
	}
	f.Expect(f.pods()).To(Equal(pods))
	f.Expect(dev.Claim("new", `app: {image: "example.com/new:1.0.0"}`).Await(claim.Ready).CatalogVersion).To(Equal("v2.0.0"))

	pods = f.pods()
	f.publish("v3.0.0", "none", "title", renamed, "notebook", module+margin+torn)
	second := dev.Mark()
	f.Expect(f.purlin(1, "rollout start v3.0.0 --parallel 2"+waves)).To(And(ContainSubstring("to v3.0.0: Stopped"), MatchRegexp(`team-dev +diary-\d+ +Failed .*infra.book`)))
	f.Expect(f.purlin(0, "status -A --catalog-version v3.0.0 --phase Failed --type notes")).To(MatchRegexp(`team-dev +diary-\d+ +Failed +\d/2 +v3.0.0`))
	f.Expect(slices.DeleteFunc(f.summary(dev), func(line string) bool { return !strings.Contains(line, "Manual") })).To(HaveLen(2))
	f.Expect(f.purlin(0, "rollout undo --as operator")).To(ContainSubstring("to v3.0.0: Undone"))
	f.awaitAll("v2.0.0")
	for _, n := range f.tenants[1:] {
		f.Expect(claimChanges(n, second, pinned)).To(BeEmpty())
	}
	f.Expect(f.pods()).To(Equal(pods))
	for _, n := range f.tenants {
		f.Expect(claimChanges(n, start, func(o resource.Object, s claim.Status) bool {
			return s.Phase == claim.AwaitingApproval || o.Annotation(claim.AnnotationApprove) != ""
		})).To(BeEmpty())
	}
}

// expectEachWaveWaited also checks that no claim went back, as one could when its pin comes off.
func (f *fleet) expectEachWaveWaited(start scenario.Mark) {
	var lastReady scenario.Mark
	for _, n := range f.tenants {
		f.Expect(claimChanges(n, start, pinned)[0].At).To(BeNumerically(">", lastReady), "%s moved too soon", n.Namespace)
		ready := map[string]bool{}
		for _, c := range claimChanges(n, start, func(resource.Object, claim.Status) bool { return true }) {
			s, name := claim.StatusOf(c.Object), c.Object.Ref().Name
			if ready[name] {
				f.Expect(s.CatalogVersion).To(Equal("v2.0.0"))
			} else if s.Phase == claim.Ready && s.CatalogVersion == "v2.0.0" && s.ObservedGeneration == c.Object.Generation() {
				ready[name], lastReady = true, c.At
			}
		}
		f.Expect(ready).To(HaveLen(*each))
	}
}

func (f *fleet) expectOnlyThePlatformMarks(c *scenario.Claim) {
	config := rest.CopyConfig(plane.RESTConfig)
	config.Impersonate.UserName = "editor"
	editor, err := client.New(config, client.Options{DryRun: new(true)})
	f.Expect(err).NotTo(HaveOccurred())
	annotate := func(key string) error {
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "{}"}}}`, key)
		return editor.Patch(f.t.Context(), scenario.Unstructured(c.Object()), client.RawPatch(types.MergePatchType, patch))
	}
	f.Expect(annotate("example.com/note")).To(Succeed())
	f.Expect(annotate(rollout.Annotation)).To(MatchError(ContainSubstring("takes the pin verb")))
	fresh := scenario.Unstructured(resource.Object{"apiVersion": claim.APIVersion, "kind": claim.Kind, "spec": map[string]any{}})
	fresh.SetNamespace(c.Namespace)
	fresh.SetName("fresh")
	f.Expect(editor.Create(f.t.Context(), fresh)).To(Succeed())
}

// stateOf returns what Terraform has stored for an object.
func stateOf(n *scenario.Tenant, terraform resource.Object) string {
	zipped, err := gzip.NewReader(strings.NewReader(n.SecretData("tfstate-default-" + terraform.Text("spec", "backendConfig", "secretSuffix"))["tfstate"]))
	n.Expect(err).NotTo(HaveOccurred())
	state, err := io.ReadAll(zipped)
	n.Expect(err).NotTo(HaveOccurred())
	return string(state)
}
