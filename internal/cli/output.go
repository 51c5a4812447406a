package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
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
