// Package spell writes values and counts in the same way for every command.
package spell

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// JSON returns a decoded JSON value on one line. Like the composer, it does not escape for HTML.
func JSON(v any) string {
	var b strings.Builder
	_ = encoder(&b).Encode(v) // What was decoded encodes.
	return strings.TrimSuffix(b.String(), "\n")
}

// WriteJSON writes a value as an indented document.
func WriteJSON(w io.Writer, v any) error {
	enc := encoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

func encoder(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc
}

// Count returns "1 claim" or "2 claims".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
