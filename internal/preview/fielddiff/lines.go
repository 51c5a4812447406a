package fielddiff

import (
	"encoding/json"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/internal/cli/spell"
)

// byLine returns the hunks of a unified diff, or nil unless the field is text of several lines.
func byLine(f Field) []string {
	var from, to string
	isText := func(value string, into *string) bool {
		return value == "" || value[0] == '"' && json.Unmarshal([]byte(value), into) == nil
	}
	if !isText(f.From, &from) || !isText(f.To, &to) || !strings.Contains(from+to, "\n") {
		return nil
	}
	const header = 3
	var lines []string
	for line := range strings.Lines(string(diff.Diff("", []byte(from), "", []byte(to)))) {
		lines = append(lines, line[:1]+plainly(strings.TrimSuffix(line[1:], "\n")))
	}
	return lines[min(header, len(lines)):]
}

// plainly returns a line as it is, or in quotes if a reader could take it for another.
func plainly(line string) string {
	if redact.Escaped(line) != line || strings.HasSuffix(line, " ") || strings.HasPrefix(line, `"`) {
		return spell.JSON(line)
	}
	return line
}
