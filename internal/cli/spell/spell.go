// Package spell writes values and counts in the same way for every command.
package spell

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/purlin-dev/purlin/composer/redact"
)

// JSON returns a decoded JSON value on one line. It escapes what cannot be seen, and nothing for HTML.
func JSON(v any) string {
	var b strings.Builder
	_ = encoder(&b).Encode(v) // What was decoded encodes.
	return redact.Escaped(strings.TrimSuffix(b.String(), "\n"))
}

// WriteJSON writes a value as an indented document.
func WriteJSON(w io.Writer, v any) error {
	var b strings.Builder
	enc := encoder(&b)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	_, err := io.WriteString(w, redact.Escaped(b.String()))
	return err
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
