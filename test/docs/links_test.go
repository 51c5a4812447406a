package docs_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	code    = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	link    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// unspoken is what a heading's anchor leaves out: the targets of links, and punctuation.
	unspoken = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN_ -]`)
)

// anchors returns those that GitHub gives to a page's headings.
func anchors(text string) []string {
	var found []string
	seen := map[string]int{}
	for _, m := range heading.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
		anchor := strings.ReplaceAll(unspoken.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
		}
		found = append(found, anchor)
	}
	return found
}

func TestAnchorsAreThoseOfGitHub(t *testing.T) {
	text := "# Crossplane's `a.b`, [c](d.md)\n```sh\n# A comment\n```\n## Add-ons\n### Add-ons\n"
	NewWithT(t).Expect(anchors(text)).To(HaveExactElements("crossplanes-ab-c", "add-ons", "add-ons-1"))
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, path := range glob(t, "*.md", "docs/*.md", "docs/*/*.md", "examples/*/README.md") {
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, path), ""), -1) {
			t.Run(strings.TrimPrefix(path, root+"/")+m[0][1:], func(t *testing.T) {
				g, target := NewWithT(t), path
				if m[1] != "" {
					target = filepath.Join(filepath.Dir(path), m[1])
				}
				g.Expect(target).To(BeAnExistingFile())
				if m[2] != "" && filepath.Ext(target) == ".md" {
					g.Expect(anchors(read(t, target))).To(ContainElement(m[2]))
				}
			})
		}
	}
}
