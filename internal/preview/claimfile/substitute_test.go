package claimfile_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// withArgument returns a claim whose app has one argument, on line 8.
func withArgument(metadata, argument string) string {
	return "apiVersion: " + claim.APIVersion + "\nkind: " + claim.Kind + "\nmetadata: {name: web" + metadata + "}\n" +
		"spec:\n  app:\n    image: web\n    args:\n    - " + argument + "\n"
}

func substituted(g Gomega, text string) claimfile.Result {
	builtin, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	variables := map[string]string{"TAG": "abcdef", "NUMBER": "1.10", "QUOTED": `"1.10"`, "LINES": "a\nb", "BROKEN": "[a"}
	result, err := claimfile.Reader{Catalog: builtin, Variables: variables, Stdin: strings.NewReader(text)}.Read("-")
	g.Expect(err).NotTo(HaveOccurred())
	return result
}

func TestVariablesAreFilledAsFluxFillsThem(t *testing.T) {
	encodings := map[string]encoding.Encoding{
		"UTF8": unicode.UTF8, "UTF8BOM": unicode.UTF8BOM,
		"UTF16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	for name, tc := range map[string]struct{ metadata, argument, want string }{
		"Whole":         {"", "${TAG}", "abcdef"},
		"Substring":     {"", "${TAG:0:3}", "abc"},
		"UpperCase":     {"", "${TAG^^}", "ABCDEF"},
		"Replaced":      {"", "${TAG/cd/-}", "ab-ef"},
		"Default":       {"", "${OTHER:=${TAG}}", "abcdef"},
		"Escaped":       {"", "$${TAG} a$$b $TAG", "${TAG} a$b $TAG"},
		"InAComment":    {"", "a # ${UNSET} ${", "a"},
		"QuotesInValue": {"", "${QUOTED}", "1.10"},
		"NoNewlines":    {"", "${LINES}", "ab"},
		"Annotated":     {", annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}", "${TAG}", "${TAG}"},
		"Labelled":      {", labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}", "${TAG}", "${TAG}"},
	} {
		for encodingName, enc := range encodings {
			t.Run(name+"/"+encodingName, func(t *testing.T) {
				g := NewWithT(t)
				text, err := enc.NewEncoder().String(withArgument(tc.metadata, tc.argument))
				g.Expect(err).NotTo(HaveOccurred())
				result := substituted(g, text)
				g.Expect(result.Problems).To(BeEmpty())
				g.Expect(result.Claims[0].Spec["app"]).To(HaveKeyWithValue("args", ConsistOf(tc.want)))
			})
		}
	}
}

func TestWhatFluxWouldRefuseIsPlacedAndNamed(t *testing.T) {
	for name, tc := range map[string]struct{ argument, want string }{
		"Unset":         {"a${OTHER}", `<stdin>:8:7: spec.app.args[0]: Flux cannot fill its variables: variable not set (strict mode): "OTHER"; give each with --var`},
		"Unclosed":      {"${TAG", "<stdin>:8:7: spec.app.args[0]: Flux cannot fill its variables: missing closing brace"},
		"QuotesDropped": {`"${NUMBER}"`, "; Flux drops the quotes around a variable, so put them in its value"},
		"BreaksTheYAML": {"${BROKEN}", "<stdin>:1:1: is not valid YAML once its variables are filled"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(substituted(g, withArgument("", tc.argument)).Problems).To(MatchError(ContainSubstring(tc.want)))
		})
	}
}
