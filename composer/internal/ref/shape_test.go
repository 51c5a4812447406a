package ref

import (
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

func TestShapeSizeFollowsTheGrammar(t *testing.T) {
	g := NewWithT(t)
	grammar := regexp.MustCompile(`^\([\w-]+(\.[\w-]+)+(\|[\w-]+)*\)`)
	var try func(s string)
	try = func(s string) {
		if got, want := shapeSize(s), len(grammar.FindString(s)); got != want {
			g.Expect(got).To(Equal(want), s)
		}
		if len(s) < len("(a.a|a.a)") {
			for _, next := range "a.|)" {
				try(s + string(next))
			}
		}
	}
	try("(")
	for c := range 256 {
		s := "(a." + string([]byte{byte(c)}) + ")"
		g.Expect(shapeSize(s)).To(Equal(len(grammar.FindString(s))), s)
	}
}
