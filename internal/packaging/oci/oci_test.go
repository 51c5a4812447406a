package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xpkg/parser"
	extv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	metav1 "github.com/crossplane/crossplane/apis/v2/pkg/meta/v1"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

var (
	configurationStream = []byte(`apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata: {name: acme}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: apps}
`)
	functionStream = []byte("apiVersion: meta.pkg.crossplane.io/v1\nkind: Function\nmetadata: {name: function-purlin}\n")
)

// standInBinary returns the headers of an executable with one segment.
func standInBinary(machine elf.Machine, segment elf.ProgType) []byte {
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	out, _ := binary.Append(nil, binary.LittleEndian, header)
	out, _ = binary.Append(out, binary.LittleEndian, elf.Prog64{Type: uint32(segment)})
	return out
}

var binaries = map[string][]byte{
	"amd64": standInBinary(elf.EM_X86_64, elf.PT_LOAD),
	"arm64": standInBinary(elf.EM_AARCH64, elf.PT_LOAD),
}

// startRegistry serves an in-memory registry on loopback, behind intercept, and returns its host. The keychain is an
// empty one of the test's own.
func startRegistry(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	writeKeychain(t, "{}")
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept == nil || !intercept(w, r) {
			store.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func writeKeychain(t *testing.T, config string) {
	t.Helper()
	NewWithT(t).Expect(os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(config), 0o600)).To(Succeed())
}

// must returns v, or panics, which fails the test.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// unpack returns "MODE CONTENT" for each file of a tar archive.
func unpack(r io.Reader) map[string]string {
	files := map[string]string{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files[must(header, err).Name] = fmt.Sprintf("%o %s", header.Mode, must(io.ReadAll(archive)))
	}
}

// parse reads an image's annotated layer with Crossplane's parser.
func parse(t *testing.T, image v1.Image) *parser.Package {
	t.Helper()
	g := NewWithT(t)
	g.Expect(validate.Image(image)).To(Succeed())
	var base v1.Descriptor
	g.Expect(must(image.Manifest()).Layers).To(ContainElement(HaveField("Annotations", HaveKeyWithValue("io.crossplane.xpkg", "base")), &base))
	g.Expect(must(image.ConfigFile()).Config.Labels).To(HaveKeyWithValue("io.crossplane.xpkg:"+base.Digest.String(), "base"))
	stream := unpack(must(must(image.LayerByDigest(base.Digest)).Uncompressed()))["package.yaml"]

	meta, objects := runtime.NewScheme(), runtime.NewScheme()
	g.Expect(errors.Join(metav1.AddToScheme(meta), extv1.AddToScheme(objects))).To(Succeed())
	return must(parser.New(meta, objects).Parse(t.Context(), io.NopCloser(strings.NewReader(strings.TrimPrefix(stream, "644 ")))))
}

func TestConfiguration(t *testing.T) {
	g := NewWithT(t)
	repository := startRegistry(t, nil) + "/acme/platform"
	a := must(Configuration(configurationStream))
	pinned := must(a.Push(t.Context(), repository+":v1"))
	g.Expect(pinned).To(Equal(repository + "@" + must(crane.Digest(repository+":v1"))))

	for _, ref := range []string{repository + ":v1", "oci://" + repository + ":v1", pinned} {
		g.Expect(PullConfiguration(t.Context(), ref)).To(Equal(configurationStream))
	}
	pkg := parse(t, must(crane.Pull(pinned)))
	g.Expect(pkg.GetMeta()).To(ConsistOf(BeAssignableToTypeOf(&metav1.Configuration{})))
	g.Expect(pkg.GetObjects()).To(ConsistOf(BeAssignableToTypeOf(&extv1.Composition{})))

	// Pushed by a tool that knows nothing of packages, the saved file has no annotated layer.
	paths := must(a.Save(filepath.Join(t.TempDir(), "out"), "platform"))
	g.Expect(paths).To(ConsistOf(HaveSuffix("platform.xpkg")))
	g.Expect(crane.Push(must(tarball.ImageFromPath(paths[0], nil)), repository+":plain")).To(Succeed())
	g.Expect(PullConfiguration(t.Context(), repository+":plain")).To(Equal(configurationStream))
}

func TestFunction(t *testing.T) {
	g := NewWithT(t)
	a := must(Function(functionStream, binaries))
	pinned := must(a.Push(t.Context(), startRegistry(t, nil)+"/acme/function-purlin:v1"))
	dir := t.TempDir()
	g.Expect(a.Save(dir, "function")).To(HaveLen(2))

	for arch, binary := range binaries {
		image := must(crane.Pull(pinned, crane.WithPlatform(&v1.Platform{OS: "linux", Architecture: arch})))
		g.Expect(parse(t, image).GetMeta()).To(ConsistOf(BeAssignableToTypeOf(&metav1.Function{})))
		config := must(image.ConfigFile())
		g.Expect(config.Architecture).To(Equal(arch))
		g.Expect(config.Config).To(And(HaveField("User", "2000:2000"), HaveField("Entrypoint", ConsistOf("/purlin"))))
		g.Expect(unpack(mutate.Extract(image))).To(Equal(map[string]string{"purlin": "755 " + string(binary), "package.yaml": "644 " + string(functionStream)}))

		saved := must(tarball.ImageFromPath(filepath.Join(dir, "function-"+arch+".xpkg"), nil))
		g.Expect(saved.ConfigName()).To(Equal(must(image.ConfigName())))
	}
	g.Expect(PullConfiguration(t.Context(), pinned)).Error().To(MatchError(ContainSubstring("but has [Function]")))
}

func TestFlux(t *testing.T) {
	g := NewWithT(t)
	secret := &fstest.MapFile{Data: []byte("secret")}
	a := must(Flux(fstest.MapFS{
		"db/main.tf":             {Data: []byte("main"), Mode: 0o400},
		"db/hook.sh":             {Data: []byte("hook"), Mode: 0o700},
		"db/.terraform.lock.hcl": {Data: []byte("lock")},
		"db/terraform.tfstate":   secret, "db/terraform.tfstate.backup": secret, "db/terraform.tfstate.d/prod/x": secret,
		"db/tfplan": secret, "db/.terraform/x": secret, ".git/config": secret,
	}))
	want := map[string]string{"db/main.tf": "644 main", "db/hook.sh": "755 hook", "db/.terraform.lock.hcl": "644 lock"}

	pinned := must(a.Push(t.Context(), startRegistry(t, nil)+"/acme/modules:v1"))
	image := must(crane.Pull(pinned))
	m := must(image.Manifest())
	g.Expect(m.Config.MediaType).To(BeEquivalentTo("application/vnd.cncf.flux.config.v1+json"))
	g.Expect(m.Layers).To(ConsistOf(HaveField("MediaType", BeEquivalentTo("application/vnd.cncf.flux.content.v1.tar+gzip"))))
	blob := must(io.ReadAll(must(must(image.Layers())[0].Compressed())))
	g.Expect(unpack(must(gzip.NewReader(bytes.NewReader(blob))))).To(Equal(want))

	g.Expect(os.ReadFile(must(a.Save(t.TempDir(), "modules"))[0])).To(Equal(blob))
	g.Expect(PullConfiguration(t.Context(), pinned)).Error().To(MatchError(ContainSubstring("it has no package.yaml")))
}

func TestBuildsAreReproducible(t *testing.T) {
	build := func(mode fs.FileMode) (results []string) {
		tree := fstest.MapFS{"main.tf": {Data: []byte("main"), Mode: mode, ModTime: time.Now()}}
		for _, a := range []*Artifact{must(Configuration(configurationStream)), must(Function(functionStream, binaries)), must(Flux(tree))} {
			results = append(results, must(a.Digest()))
			for _, path := range must(a.Save(t.TempDir(), "a")) {
				results = append(results, string(must(os.ReadFile(path))))
			}
		}
		return results
	}
	// In the bubble the clock reads the year 2000.
	var earlier []string
	synctest.Test(t, func(*testing.T) { earlier = build(0o600) })
	NewWithT(t).Expect(build(0o664)).To(Equal(earlier))
}

func TestBadInput(t *testing.T) {
	function := func(arch string, binary []byte) error {
		_, err := Function(functionStream, map[string][]byte{"amd64": binaries["amd64"], arch: binary})
		return err
	}
	failure := func(_ any, err error) error { return err }
	cases := map[string]struct {
		err  error
		want string
	}{
		"no metadata":      {failure(Configuration(nil)), "but has []"},
		"the wrong kind":   {failure(Function(configurationStream, binaries)), "a Function, but has [Configuration]"},
		"not YAML":         {failure(Configuration([]byte("{"))), "cannot parse package.yaml"},
		"no amd64":         {function("amd64", nil), "needs an amd64 binary"},
		"an unknown arch":  {function("mips", nil), "amd64 or arm64"},
		"a script":         {function("arm64", []byte("#!/bin/sh")), "GOOS=linux"},
		"swapped binaries": {function("arm64", binaries["amd64"]), "GOARCH=arm64"},
		"a dynamic binary": {function("arm64", standInBinary(elf.EM_AARCH64, elf.PT_INTERP)), "CGO_ENABLED=0"},
		"no files":         {failure(Flux(fstest.MapFS{})), "no files"},
		"a link":           {failure(Flux(fstest.MapFS{"x": {Data: []byte("y"), Mode: fs.ModeSymlink}})), "x is not a regular file"},
		"no registry":      {failure(parseReference("acme/platform:v1")), "REGISTRY/REPOSITORY:TAG"},
		"no tag":           {failure(parseReference("127.0.0.1:5000/acme/platform")), "REGISTRY/REPOSITORY:TAG"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(tc.err).To(MatchError(ContainSubstring(tc.want))) })
	}
}

func TestTheKeychainIsUsed(t *testing.T) {
	g := NewWithT(t)
	host := startRegistry(t, func(w http.ResponseWriter, r *http.Request) bool {
		if _, password, _ := r.BasicAuth(); password == "right" {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	a := must(Configuration(configurationStream))
	g.Expect(a.Push(t.Context(), host+"/acme/platform:v1")).Error().To(MatchError(ContainSubstring("401")))

	writeKeychain(t, fmt.Sprintf(`{"auths": {%q: {"username": "ci", "password": "right"}}}`, host))
	g.Expect(PullConfiguration(t.Context(), must(a.Push(t.Context(), host+"/acme/platform:v1")))).To(Equal(configurationStream))
}

func TestPullRefusesABadLayer(t *testing.T) {
	g := NewWithT(t)
	a := must(Configuration(configurationStream))
	layer := must(a.root.(v1.Image).Manifest()).Layers[0].Digest.String()
	other := must(newLayer(types.OCILayer, modules.File{Path: streamFile, Content: bytes.Replace(configurationStream, []byte("acme"), []byte("acne"), 1)}))
	host := startRegistry(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet || !strings.HasSuffix(r.URL.Path, layer) {
			return false
		}
		w.(http.Flusher).Flush() // With no Content-Length, only the content can give the swap away.
		_, _ = io.Copy(w, must(other.Compressed()))
		return true
	})
	g.Expect(PullConfiguration(t.Context(), must(a.Push(t.Context(), host+"/acme/swapped:v1")))).Error().To(MatchError(ContainSubstring("error verifying")))

	large := &Artifact{root: must(packageImage(make([]byte, maxStream+1), "amd64", v1.Config{}))}
	g.Expect(PullConfiguration(t.Context(), must(large.Push(t.Context(), host+"/acme/large:v1")))).Error().To(MatchError(ContainSubstring("larger than 32 MiB")))
}
