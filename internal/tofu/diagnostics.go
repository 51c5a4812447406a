package tofu

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Diagnostics are the errors of a plan.
type Diagnostics []tfjson.Diagnostic

func readDiagnostics(log []byte) Diagnostics {
	var found Diagnostics
	for line := range bytes.Lines(log) {
		var message struct{ Diagnostic tfjson.Diagnostic }
		if json.Unmarshal(line, &message) == nil && message.Diagnostic.Severity == tfjson.DiagnosticSeverityError {
			found = append(found, message.Diagnostic)
		}
	}
	return found
}

// Error leaves out each diagnostic's snippet, which quotes the values of expressions.
func (ds Diagnostics) Error() string {
	var lines []string
	for _, d := range ds {
		lines = append(lines, Place(d)+strings.TrimSuffix(d.Summary+": "+d.Detail, ": "))
	}
	return strings.Join(lines, "\n")
}

// Place returns "file:line: ", or nothing for a diagnostic that is about no file.
func Place(d tfjson.Diagnostic) string {
	if d.Range == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", d.Range.Filename, d.Range.Start.Line)
}
