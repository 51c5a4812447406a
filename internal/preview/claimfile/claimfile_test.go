package claimfile_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

func TestVariablesDoNotShrinkAFileThatIsTooLargeIntoItsFirstPart(t *testing.T) {
	g := NewWithT(t)
	builtin, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	document := func(name string) string {
		return "---\napiVersion: " + claim.APIVersion + "\nkind: " + claim.Kind + "\nmetadata: {name: " + name + "}\nspec: {app: {image: \"web:${TAG}\"}}\n"
	}
	text := document("first") + "# " + strings.Repeat("x", claim.MaxFileBytes) + "\n" + document("second")

	result, err := claimfile.Reader{Catalog: builtin, Variables: map[string]string{"TAG": "1"}, Stdin: strings.NewReader(text)}.Read("-")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Problems).To(ConsistOf(HaveField("Message", ContainSubstring("larger than"))))
}

func TestAPanicFailsTheRead(t *testing.T) {
	text := "{apiVersion: " + claim.APIVersion + ", kind: " + claim.Kind + ", metadata: {name: a}, spec: {}}"
	_, err := claimfile.Reader{Catalog: nil, Stdin: strings.NewReader(text)}.Read("-")
	NewWithT(t).Expect(err).To(MatchError(HavePrefix("<stdin>:1:1: purlin failed on this claim")))
}
