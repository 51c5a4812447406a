package health

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// noise differs from one try to the next, or says nothing.
	noise = regexp.MustCompile(`(?i)\b(request ?id|host ?id): \S+ ?|rpc error: code = \w+ desc = |https response error `)
	// context is the lines of a diagnostic that quote the module and its values.
	context = regexp.MustCompile(`^(  |\t|\s*[│├╷╵])`)
)

// ErrorLine cuts a controller's text down to one line: of a list of diagnostics,
// the first error and the start of its explanation.
func ErrorLine(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\n│ ", "\n"), "\n")
	if i := slices.IndexFunc(lines, func(l string) bool { return strings.HasPrefix(l, "Error: ") }); i >= 0 {
		text = strings.TrimPrefix(lines[i], "Error: ")
		var detail []string
		for _, l := range lines[i+1:] {
			if strings.HasPrefix(l, "Error: ") || strings.HasPrefix(l, "Warning: ") || l == "" && len(detail) > 0 {
				break
			}
			if l != "" && !context.MatchString(l) {
				detail = append(detail, l)
			}
		}
		if len(detail) > 0 {
			text += ": " + strings.Join(detail, " ")
		}
	}
	return strings.Join(strings.Fields(noise.ReplaceAllString(text, "")), " ")
}
