//go:build e2e

package dist

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/packaging/install"
	"github.com/purlin-dev/purlin/test/images"
)

const release = "purlin_" + tag

// It runs the release workflow's two targets in a clone of a tag, against a registry in this process.
func TestRelease(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	platform := strings.TrimPrefix(server.URL, "http://") + "/platform"

	clone := newShell(t, "")
	clone.env = append(clone.env, "GOPROXY=off", "DOCKER_CONFIG="+t.TempDir())
	clone.run("git", "clone", "file://"+taggedRepository(t), ".")
	// A Function must have a binary for linux/amd64.
	targets := slices.Compact([]string{"linux/amd64", runtime.GOOS + "/" + runtime.GOARCH})
	clone.run("make", "dist", "TARGETS="+strings.Join(targets, " "))
	own := release + "_" + runtime.GOOS + "_" + runtime.GOARCH
	expectChecksums(g, filepath.Join(clone.dir, "dist"), len(targets))

	archive := filepath.Join(clone.dir, "dist", own+".tar.gz")
	whole := read(g, archive)
	g.Expect(os.WriteFile(archive, []byte(whole+"\x00"), 0o600)).To(Succeed())
	out, err := clone.command("make", "packages", "REGISTRY="+platform).CombinedOutput()
	g.Expect(err).To(HaveOccurred(), "an archive that has changed must not be pushed")
	g.Expect(string(out)).To(ContainSubstring(own + ".tar.gz: FAILED"))
	g.Expect(os.WriteFile(archive, []byte(whole), 0o600)).To(Succeed())

	clone.run("make", "packages", "REGISTRY="+platform)
	user := newShell(t, "")
	for _, archive := range expectChecksums(g, filepath.Join(clone.dir, "dist"), len(targets)+1) {
		user.run("tar", "-xzf", archive)
	}
	g.Expect(os.RemoveAll(clone.dir)).To(Succeed())
	dir := filepath.Join(user.dir, own)

	t.Run("the archive's binary works", func(t *testing.T) { expectWorks(t, dir) })
	t.Run("the archive has the licence, and all that its pages link to", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(read(g, filepath.Join(dir, "LICENSE"))).To(ContainSubstring("Apache License"))
		linked := linkTargets(g, dir)
		g.Expect(linked).To(ContainElement(filepath.Join(dir, "docs/install.md")))
		for _, path := range linked {
			g.Expect(path).To(BeAnExistingFile())
		}
	})
	t.Run("the Function holds the archive's binary", func(t *testing.T) {
		g := NewWithT(t)
		binary := read(g, filepath.Join(user.dir, release+"_linux_amd64", "purlin"))
		program, _, err := images.Entrypoint(platform+"/"+install.FunctionName+":"+tag, "amd64")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(digest(string(program))).To(Equal(digest(binary)))
	})
	t.Run("the files to install name the pushed packages", func(t *testing.T) {
		g, files := NewWithT(t), filepath.Join(user.dir, release+"_install")
		g.Expect(filepath.Join(files, "rbac/crossplane.yaml")).To(BeARegularFile())
		for file, repository := range map[string]string{"function.yaml": install.FunctionName, "configuration.yaml": install.ConfigurationName} {
			reference := platform + "/" + repository + ":" + tag
			g.Expect(read(g, filepath.Join(files, "install", file))).To(ContainSubstring("package: " + reference))
			g.Expect(remote.Head(parse(g, reference))).NotTo(BeNil())
		}
	})
}

// expectChecksums returns the archives in a folder, which must hold nothing else but the list of their checksums.
func expectChecksums(g Gomega, dir string, count int) []string {
	archives, err := filepath.Glob(filepath.Join(dir, "*.tar.gz"))
	g.Expect(archives, err).To(HaveLen(count))
	g.Expect(os.ReadDir(dir)).To(HaveLen(count + 1))
	var want []string
	for _, archive := range archives {
		want = append(want, digest(read(g, archive))+"  "+filepath.Base(archive))
	}
	g.Expect(strings.Split(strings.TrimSpace(read(g, filepath.Join(dir, release+"_checksums.txt"))), "\n")).To(ConsistOf(want))
	return archives
}

// linkTargets returns the path of each link and picture in the pages below a folder.
func linkTargets(g Gomega, dir string) (paths []string) {
	link := regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
	g.Expect(filepath.WalkDir(dir, func(page string, _ fs.DirEntry, err error) error {
		if filepath.Ext(page) == ".md" {
			for _, m := range link.FindAllStringSubmatch(read(g, page), -1) {
				paths = append(paths, filepath.Join(filepath.Dir(page), m[1]))
			}
		}
		return err
	})).To(Succeed())
	return paths
}

func parse(g Gomega, reference string) name.Reference {
	ref, err := name.ParseReference(reference)
	g.Expect(err).NotTo(HaveOccurred())
	return ref
}

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func read(g Gomega, path string) string {
	content, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	return string(content)
}
