package screen_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/cli/screen"
)

func TestColourIsForTerminals(t *testing.T) {
	const terminal = "/dev/ptmx"
	for name, c := range map[string]struct {
		file, term, noColor string
		want                screen.Screen
	}{
		"a terminal":      {terminal, "xterm", "", screen.Screen{Width: 80, Colour: true}},
		"NO_COLOR":        {terminal, "xterm", "1", screen.Screen{Width: 80}},
		"a dumb terminal": {terminal, "dumb", "", screen.Screen{}},
		"a file":          {os.DevNull, "xterm", "", screen.Screen{}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			t.Setenv("TERM", c.term)
			t.Setenv("NO_COLOR", c.noColor)
			f, err := os.OpenFile(c.file, os.O_RDWR, 0)
			g.Expect(err).NotTo(HaveOccurred())
			defer f.Close()
			c.want.Program = "purlin"
			g.Expect(screen.For(f)).To(Equal(c.want))
		})
	}
}
