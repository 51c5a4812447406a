package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withoutPlaceholders rewords an effect in which the composer quotes a value that
// holds a made-up output. It replaces the whole value, which may have been cut short.
func withoutPlaceholders(e Effect, before, after *graph.Node) Effect {
	from := sources(after)
	if before != nil {
		from = append(from, sources(before)...)
	}
	if len(from) == 0 && !after.Kind.IsShared() {
		return e
	}
	slices.Sort(from)
	detail := quoted.ReplaceAllStringFunc(e.Detail, func(value string) string {
		if !strings.Contains(value, simulate.MadeUp) {
			return value
		}
		return "a value from " + cmp.Or(strings.Join(slices.Compact(from), " or "), "another entry")
	})
	if detail != e.Detail && len(e.If) == 0 {
		detail += " (it passes if the two values are equal, which diff cannot know)"
	}
	e.Detail = detail
	return e
}
