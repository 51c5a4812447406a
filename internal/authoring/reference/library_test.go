package reference_test

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/authoring/reference"
	"github.com/purlin-dev/purlin/schemas"
)

func libraryFiles(g Gomega) fstest.MapFS {
	files := fstest.MapFS{}
	names, err := fs.Glob(schemas.Library(), "*.cue")
	g.Expect(err).NotTo(HaveOccurred())
	for _, name := range names {
		text, err := fs.ReadFile(schemas.Library(), name)
		g.Expect(err).NotTo(HaveOccurred())
		files[name] = &fstest.MapFile{Data: text}
	}
	return files
}

func TestACommentInTheLibraryReachesItsPage(t *testing.T) {
	for name, tc := range map[string]struct{ field, want string }{
		"Default":    {"// Says <why>.\nmode: *\"A\" | \"B\"", "| `mode` | `*\"A\" \\| \"B\"` | Says \\<why>. |"},
		"Map":        {"// By name.\nrules?: [string]: #Policy", "| `rules.<name>?` | [`#Policy`](#policy) | By name. |"},
		"Nested":     {"// Outer.\na: {\n// Inner.\nb!: int\n}", "| `a` |  | Outer. |\n| `a.b!` | `int` | Inner. |"},
		"ListItems":  {"// Outer.\na: [...{\n// Inner.\nb: int\n}]", "| `a.b` | `int` | Inner. |"},
		"Paragraphs": {"// First.\n//\n// - Second.\na: int", "| First. More is below. |\n\n### `#Kind.a`\n\n- Second.\n"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			files := libraryFiles(g)
			files["a.cue"] = &fstest.MapFile{Data: []byte("#Kind: {\n" + tc.field + "\n}")}
			g.Expect(reference.Library(files)).To(ContainSubstring(tc.want))
		})
	}
}

// The page lists only what has a comment, so CUE itself is asked which fields there are.
func TestTheLibrarysPageLacksNoField(t *testing.T) {
	g := NewWithT(t)
	page, err := reference.Library(schemas.Library())
	g.Expect(err).NotTo(HaveOccurred())
	instance := build.NewContext().NewInstance("", nil)
	for name, file := range libraryFiles(g) {
		parsed, err := parser.ParseFile(name, file.Data)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(instance.AddSyntax(parsed)).To(Succeed())
	}
	library := cuecontext.New().BuildInstance(instance)
	for _, name := range []string{"#Environment", "#Policy", "#Type", "#Output", "#Object", "#Statement", "#AddOn", "#Workload"} {
		_, section, _ := strings.Cut(string(page), "\n## `"+name+"`\n")
		section, _, _ = strings.Cut(section, "\n## ")
		fields, err := library.LookupPath(cue.ParsePath(name)).Fields(cue.Optional(true), cue.Definitions(true))
		g.Expect(err).NotTo(HaveOccurred())
		for fields.Next() {
			field := strings.TrimRight(fields.Selector().String(), "?!")
			g.Expect(section).To(MatchRegexp("\n\\| `%s[`.?!]", field), "%s.%s needs a comment", name, field)
		}
	}
}
