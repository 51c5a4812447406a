package docs_test

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/docs/page"
)

// anyShell also finds what page.Blocks would not give as sh: an indented fence, or another name for the language.
var anyShell = regexp.MustCompile("(?m)^[ >]*(```|~~~) *(sh|bash|zsh|shell)")

func TestEveryShellBlockHasATest(t *testing.T) {
	for _, path := range glob(t, "README.md", "docs/*.md") {
		name, text := strings.TrimPrefix(path, root+"/"), read(t, path)
		t.Run(name, func(t *testing.T) {
			g, scripts := NewWithT(t), blocks("sh", text)
			g.Expect(anyShell.FindAllString(text, -1)).To(HaveLen(len(scripts)), "start a block of commands with ```sh, in the first column")
			for _, script := range scripts {
				_, found := page.RunOf(name, script)
				g.Expect(found).To(BeTrue(), "no test runs this; add a row to test/docs/page/runs.go:\n%s", script)
			}
		})
	}
}

func TestEveryRunHasBlocksAndATestOrAReason(t *testing.T) {
	for _, run := range page.Runs {
		t.Run(run.Page+" "+run.Start, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(run.Steps()).Error().NotTo(HaveOccurred())
			g.Expect(run.Test == 0).To(Equal(run.Exempt != ""), "give either a Test, or the reason that it is Exempt")
			switch run.Test {
			case page.Install, page.Installed, page.Empty:
			default:
				g.Expect(run.Start).NotTo(BeEmpty(), "only test/manual runs whatever blocks a page has, so name the one")
			}
		})
	}
}

func TestShownOutputMustBePrinted(t *testing.T) {
	for name, tc := range map[string]struct {
		after string
		holds bool
	}{
		"in order":            {"```text\none\nth...ee\n```\n", true},
		"out of order":        {"```text\nthree\none\n```\n", false},
		"not printed":         {"```text\nfour\n```\n", false},
		"of some other thing": {"Or:\n\n```text\nfour\n```\n", true},
	} {
		t.Run(name, func(t *testing.T) {
			shown := page.Blocks("```sh\ncount\n```\n\n" + tc.after)[0].Output
			NewWithT(t).Expect(page.Match("one\ntwo\nthree\n", shown) == nil).To(Equal(tc.holds))
		})
	}
}
