package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/internal/cli/spell"
)

// A format is the value of -o: one of a command's choices.
type format struct {
	value   string
	choices []string
}

// addFormat gives a command -o. The first choice is the default.
func addFormat(cmd *cobra.Command, choices ...string) *format {
	f := &format{value: choices[0], choices: choices}
	cmd.Flags().VarP(f, "output", "o", strings.Join(choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // The flag was just added.
	return f
}

func (f *format) String() string { return f.value }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return fmt.Errorf("must be one of %s", strings.Join(f.choices, ", "))
	}
	f.value = value
	return nil
}

func (f *format) isJSON() bool { return f.value == "json" }

// write prints a result, as JSON or as the text.
func (f *format) write(w io.Writer, result any, text string) error {
	if f.isJSON() {
		return spell.WriteJSON(w, result)
	}
	_, err := io.WriteString(w, text)
	return err
}

// writeLines is write for a text that is a list of lines.
func (f *format) writeLines(w io.Writer, result any, lines ...string) error {
	return f.write(w, result, strings.Join(lines, "\n")+"\n")
}

// A review is a report that a pull request can show.
type review interface {
	Text() string
	Markdown() string
}

func (f *format) writeReview(w io.Writer, r review) error {
	if f.value == "markdown" {
		return f.write(w, r, r.Markdown())
	}
	return f.write(w, r, r.Text())
}

func wrote(paths ...string) []string {
	lines := make([]string, len(paths))
	for i, path := range paths {
		lines[i] = "wrote " + path
	}
	return lines
}

// filesResult is the JSON result of a command that only writes files.
type filesResult struct {
	Files []string `json:"files"`
}
