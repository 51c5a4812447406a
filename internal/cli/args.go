package cli

import "github.com/spf13/cobra"

// needsArgs is cobra.ExactArgs, in words that say what is wanted.
func needsArgs(n int, what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != n {
			return usagef("give %s", what)
		}
		return nil
	}
}

// needsPaths is cobra.MinimumNArgs(1), in words that say what is missing.
func needsPaths(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usagef("give a PATH: a file, a folder, or - for standard input")
	}
	return nil
}

// claimAndNode checks the arguments CLAIM [NODE], of which the first few are required.
func claimAndNode(required int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || args[0] == "":
			return usagef("give a CLAIM; purlin status lists them")
		case len(args) < required:
			return usagef("give a NODE, such as infra.db; purlin status %s lists them", args[0])
		case len(args) > 2:
			return usagef("give one CLAIM and one NODE")
		}
		return nil
	}
}

// nodeArg returns the NODE of CLAIM [NODE], or nothing.
func nodeArg(args []string) string {
	if len(args) < 2 {
		return ""
	}
	return args[1]
}
