package screen

import (
	"strings"

	"github.com/purlin-dev/purlin/internal/cluster"
)

// Findings lists the outcome of each check, and how to fix what is wrong.
func (s Screen) Findings(findings []cluster.Finding) string {
	words := map[cluster.Result]string{
		cluster.Pass: s.paint(green, "ok"), cluster.Warn: s.paint(yellow, "warn"), cluster.Fail: s.paint(red, "FAIL"), cluster.Unknown: s.paint(faint, "?"),
	}
	names := 0
	for _, f := range findings {
		names = max(names, len(f.Check))
	}
	var b strings.Builder
	for i, f := range findings {
		switch {
		case i == 0 && f.Namespace == "":
			b.WriteString(s.paint(bold, "The cluster") + "\n")
		case i == 0 || f.Namespace != findings[i-1].Namespace:
			b.WriteString("\n" + s.paint(bold, "The namespace "+f.Namespace) + "\n")
		}
		line := "  " + pad(words[f.Result], 6) + pad(f.Check, names+2)
		indent := pad("", width(line))
		s.wrap(&b, line, indent, plain, f.Message)
		if f.Fix != "" {
			s.wrap(&b, indent+"-> ", indent+"   ", cyan, f.Fix)
		}
	}
	return b.String()
}
