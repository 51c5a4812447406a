// Package docs_test keeps the manual and the examples true: it runs the
// commands that they show, and vets their claims.
package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/purlin-dev/purlin/internal/cli"
	"github.com/purlin-dev/purlin/test/docs/page"
)

const root = "../.."

// TestMain puts this binary on PATH as purlin.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"purlin": func() { os.Exit(cli.Main()) }})
}

func glob(t *testing.T, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(filepath.Join(root, pattern))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		paths = append(paths, matches...)
	}
	NewWithT(t).Expect(paths).NotTo(BeEmpty())
	return paths
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	for _, path := range glob(t, "README.md", "docs/*.md", "docs/*/*.md", "examples/*/README.md") {
		t.Run(strings.TrimPrefix(path, root+"/"), func(t *testing.T) {
			t.Parallel()
			test(t, path, read(t, path))
		})
	}
}

func blocks(language, text string) []string {
	var found []string
	for _, block := range page.Blocks(text) {
		if block.Language == language {
			found = append(found, block.Text)
		}
	}
	return found
}

// workspace returns a folder that has a copy of the examples, for commands to write in.
func workspace(t *testing.T) string {
	dir := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples")))).To(Succeed())
	return dir
}

func shell(dir, command, stdin string) (string, error) {
	cmd := exec.Command("sh", "-c", strings.Replace(command, "go run . ", "purlin ", 1))
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// In a console block, a line that starts with "$ " is a command. The lines after
// it must be in its output, in order; "..." stands for any text. A command with
// no such lines must succeed.
func TestCommandsPrintWhatThePagesShow(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		g, dir := NewWithT(t), workspace(t)
		for _, block := range page.Blocks(text) {
			g.Expect(block.Save(dir)).To(Succeed())
			if block.Language != "console" {
				continue
			}
			for _, session := range strings.Split("\n"+strings.ReplaceAll(block.Text, "\\\n", ""), "\n$ ")[1:] {
				command, shown, _ := strings.Cut(session, "\n")
				out, err := shell(dir, command, "")
				if strings.TrimSpace(shown) == "" {
					g.Expect(err).NotTo(HaveOccurred(), "%s\n%s", command, out)
				}
				g.Expect(page.Match(out, shown)).To(Succeed(), "%s\n%s", command, out)
			}
		}
	})
}

func TestClaimsInThePagesAreValid(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, b := range page.Blocks(text) {
			block := b.Text
			if b.Language != "yaml" || b.File != "" { // The page's own commands judge a file, perhaps with their own catalog.
				continue
			}
			if strings.HasPrefix(block, "spec:") && regexp.MustCompile(`(?m)^  (app|infra|offloading):`).MatchString(block) {
				block = "apiVersion: platform.purlin.dev/v1alpha1\nkind: AppWithInfra\nmetadata: {name: shop}\n" + block
			}
			if regexp.MustCompile(`(?m)^kind: AppWithInfra`).MatchString(block) {
				out, err := shell(root, "purlin vet -", block)
				NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s\n%s", block, out)
			}
		}
	})
}

// Examples with a catalog or overlays of their own have their own tests.
func TestExamplesRollOut(t *testing.T) {
	for _, dir := range glob(t, "examples/*") {
		if name := filepath.Base(dir); !slices.Contains([]string{"catalog", "fleet", "gcp", "gitea", "README.md"}, name) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				out, err := shell(root, "purlin simulate examples/"+name, "")
				NewWithT(t).Expect(err).NotTo(HaveOccurred(), out)
			})
		}
	}
}

func TestEveryReasonHasItsRemedy(t *testing.T) {
	page := read(t, filepath.Join(root, "docs/reference/reasons.md"))
	reason := regexp.MustCompile(`(?:[rR]eason\w*(?::| +=)|Refusal\(|Waiting\(|say\([\w.]+,|": +\{) ?"([A-Z]\w+)"`)
	found := 0
	for _, path := range glob(t, "composer/claim/reason.go", "composer/internal/health/*.go", "composer/internal/engine/*.go", "composer/internal/driver/*.go", "composer/internal/driver/*/*.go") {
		for _, m := range reason.FindAllStringSubmatch(read(t, path), -1) {
			if found++; !strings.HasSuffix(path, "_test.go") && m[1] != "Checking" {
				row := regexp.MustCompile(`(?m)^\|[^|]*` + "`" + m[1] + "`" + `[^|]*\| [^|]+ \| [^|]+ \|$`)
				NewWithT(t).Expect(row.MatchString(page)).To(BeTrue(), "add %s to internal/cli/docgen/reasons.go, and run make generate", m[1])
			}
		}
	}
	NewWithT(t).Expect(found).To(BeNumerically(">", 40))
}
