//go:build e2e

package platform

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/xrd"
	"github.com/purlin-dev/purlin/internal/packaging/install"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/images"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
)

const firstTag = "v1.0.0"

var (
	plane *controlplane.Plane
	// platform is the registry, and the path in it.
	platform string
	// catalogDir is the first version of the catalog, and packageDir what "purlin package" made of it.
	catalogDir, packageDir string
)

func TestMain(m *testing.M) {
	// Setup fails through Gomega too, before any test can.
	g := NewGomega(func(message string, _ ...int) {
		if plane != nil {
			plane.Stop()
		}
		log.Fatal(message)
	})
	architectures := slices.Compact([]string{"amd64", runtime.GOARCH})
	if !controlplane.Isolated() {
		for _, arch := range architectures {
			build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary(arch), scenario.Path("."))
			build.Env = append(build.Environ(), "CGO_ENABLED=0", "GOARCH="+arch)
			out, err := build.CombinedOutput()
			g.Expect(err).NotTo(HaveOccurred(), "%s", out)
		}
	}
	controlplane.Isolate(append(controlplane.FluxPrograms, "cue")...)

	// Isolate removes the temporary folder, and the registry ends with the process.
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	platform = strings.TrimPrefix(server.URL, "http://") + "/platform"
	catalogDir, packageDir = filepath.Join(os.TempDir(), "catalog"), filepath.Join(os.TempDir(), "package")

	g.Expect(os.CopyFS(catalogDir, os.DirFS(scenario.Path("examples/catalog")))).To(Succeed())
	purlin(g, "catalog", "import", "testdata/notes", "--name", "notes", "--catalog", catalogDir)
	args := []string{"package", "--catalog", catalogDir, "--out", packageDir, "--tenant", "flow-staging", "--registry", platform, "--tag", firstTag, "--push"}
	args = append(args, "--modules", controlplane.ModuleSource+"="+standin.Modules())
	if len(architectures) > 1 { // On amd64, the binary packages itself.
		args = append(args, "--function", binary("amd64"), "--function", binary(runtime.GOARCH))
	}
	purlin(g, args...)

	var err error
	plane, err = controlplane.Start(context.Background(), controlplane.Config{
		Function: pullFunction(g), Record: true, Flux: true,
		Manifests: []string{filepath.Join(packageDir, "rbac/*.yaml"), "testdata/composite-role.yaml"},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.MkdirAll(filepath.Join(plane.Dir, "xpkg"), 0o700)).To(Succeed()) // Crossplane does not make its package cache.
	installConfiguration(g, firstTag, install.DefaultChannel)
	os.Exit(scenario.Run(m, plane))
}

func binary(arch string) string { return scenario.Path("bin/purlin-linux-" + arch) }

// try runs the command line, and returns its standard output and error.
func try(args ...string) (stdout, stderr string, err error) {
	var out, diagnostics bytes.Buffer
	cmd := exec.Command(binary(runtime.GOARCH), args...)
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	err = cmd.Run()
	return out.String(), diagnostics.String(), err
}

func purlin(g Gomega, args ...string) string {
	stdout, stderr, err := try(args...)
	g.ExpectWithOffset(1, err).NotTo(HaveOccurred(), "purlin %v\n%s%s", args, stdout, stderr)
	return stdout
}

// fromRegistry gives a tenant a source that the real source-controller fetches, as the catalog's digest is in no other.
func fromRegistry(n *scenario.Tenant, source string) *scenario.Tenant {
	if standIn := n.Get(scenario.OCIRepository, source); standIn != nil {
		n.Delete(standIn)
	}
	n.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: %s}, spec: {url: "oci://%s/%[1]s", ref: {tag: %[3]s}, interval: 1h}}`,
		source, platform, firstTag)
	return n
}

func reference(repository, tag string) string { return platform + "/" + repository + ":" + tag }

// pullFunction unpacks the entry point of the pushed Function, as a container runtime would.
func pullFunction(g Gomega) string {
	program, mode, err := images.Entrypoint(reference(install.FunctionName, firstTag), runtime.GOARCH)
	g.Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(os.TempDir(), "function")
	g.Expect(os.WriteFile(path, program, mode)).To(Succeed())
	return path
}

func eventually(g Gomega, actual any) AsyncAssertion {
	return g.EventuallyWithOffset(1, actual, 4*time.Minute, 250*time.Millisecond)
}

// get returns an object that has no namespace.
func get(g Gomega, apiVersion, kind, name string) resource.Object {
	o := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	g.Expect(plane.Client.Get(context.Background(), client.ObjectKey{Name: name}, o)).To(Succeed())
	return o.Object
}

func read(g Gomega, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return string(text)
}

// installConfiguration has the package manager install a pushed version, and waits until its channel can be used.
func installConfiguration(g Gomega, tag, channel string) {
	manifest := strings.Replace(read(g, packageDir, "install/configuration.yaml"), firstTag, tag, 1)
	g.Expect(plane.Apply(context.Background(), "", manifest)).To(Succeed())
	eventually(g, func(g Gomega) {
		c := get(g, "pkg.crossplane.io/v1", "Configuration", install.ConfigurationName)
		g.Expect(c.Text("status", "currentIdentifier")).To(HaveSuffix(tag), "%v", c["status"])
		g.Expect(c.Condition("Healthy")).To(HaveKeyWithValue("status", "True"))
		d := get(g, "apiextensions.crossplane.io/v2", "CompositeResourceDefinition", xrd.Name)
		g.Expect(d.Condition("Established")).To(HaveKeyWithValue("status", "True"))
		g.Expect(revision(g, channel).Condition("ValidPipeline")).To(HaveKeyWithValue("status", "True"))
	}).Should(Succeed())
}

// revision returns the newest revision of the Composition in a channel.
func revision(g Gomega, channel string) resource.Object {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "apiextensions.crossplane.io/v1", "kind": "CompositionRevisionList"}}
	g.Expect(plane.Client.List(context.Background(), list, client.MatchingLabels{install.LabelChannel: channel})).To(Succeed())
	var newest resource.Object
	for _, item := range list.Items {
		if o := resource.Object(item.Object); o.Int("spec", "revision") > newest.Int("spec", "revision") {
			newest = o
		}
	}
	g.Expect(newest).NotTo(BeNil(), "channel %s has no revision", channel)
	return newest
}

// follow is the patch that moves a claim to a channel.
func follow(channel string) string {
	return fmt.Sprintf("crossplane: {compositionRevisionSelector: {matchLabels: {%s: %s}}}", install.LabelChannel, channel)
}
