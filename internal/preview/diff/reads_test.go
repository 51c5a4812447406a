package diff_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/preview/diff"
)

func TestOnlyTheReaderOfAnotherKeyRestarts(t *testing.T) {
	g := NewWithT(t)
	c, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	reading := func(key string) specs {
		return specs{"a": "app: {image: x, env: {A: 'a$(secrets.mail." + key + ")'}}, workers: {w: {image: x, inherit: false, envFrom: {secrets: [mail]}}}"}
	}
	report, err := diff.Compare(readWith(g, c, reading("old")), readWith(g, c, reading("new")))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(outline(report)).To(ConsistOf(HaveSuffix("app changed restart")))
}
