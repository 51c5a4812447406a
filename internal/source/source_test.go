package source_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/source"
)

func TestVariablesDoNotShrinkAFileThatIsTooLargeIntoItsFirstPart(t *testing.T) {
	g := NewWithT(t)
	builtin, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	document := func(name string) string {
		return "---\napiVersion: " + claim.APIVersion + "\nkind: " + claim.Kind + "\nmetadata: {name: " + name + "}\nspec: {app: {image: \"web:${TAG}\"}}\n"
	}
	text := document("first") + "# " + strings.Repeat("x", claim.MaxFileBytes) + "\n" + document("second")

	result, err := source.Reader{Catalog: builtin, Variables: map[string]string{"TAG": "1"}, Stdin: strings.NewReader(text)}.Read("-")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Problems).To(ConsistOf(HaveField("Message", ContainSubstring("larger than"))))
}
