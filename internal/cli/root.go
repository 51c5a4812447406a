// Package cli is the purlin command line: one file for each command.
//
// Exit 0 is success, 1 a finding or a failure, 2 a usage error. Results go to
// standard output, and diagnostics to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// version is set by the release build. Otherwise the module's version is used.
var version string

const (
	exitFailure = 1
	exitUsage   = 2
)

// commandMemory is where the collector stops being lazy. It refuses nothing.
const commandMemory = 768 << 20

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

// A usageError is a mistake in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// A failure is an error from a command that was called correctly.
type failure struct{ error }

// Main runs the command line, and returns its exit code.
func Main() int {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400) // A command is short, and CUE makes much garbage and keeps little.
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(commandMemory)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	cmd, err := newRoot().ExecuteContextC(ctx)
	var failed failure
	switch {
	case err == nil:
		return 0
	case !errors.As(err, &failed):
		fmt.Fprintf(os.Stderr, "purlin: %s\nRun '%s --help' for usage.\n", strings.TrimSpace(err.Error()), cmd.CommandPath())
		return exitUsage
	case !errors.Is(failed.error, errReported):
		fmt.Fprintln(os.Stderr, "purlin:", err)
	}
	return exitFailure
}

// The groups in the help.
const (
	groupClaims   = "claims"
	groupCluster  = "cluster"
	groupPlatform = "platform"
)

func newRoot() *cobra.Command {
	root := newServe()
	root.Use, root.GroupID, root.Version = "purlin", "", currentVersion()
	root.Args = nil // So that a mistyped command gets a suggestion.
	root.Short = "Release an app and its infrastructure from one claim"
	root.Long = `Purlin expands one AppWithInfra claim into an app and its infrastructure, and
releases each part only when what it needs is healthy.

With no command it serves Crossplane, as "purlin serve" does.

Output is wrapped and coloured only on a terminal. NO_COLOR turns colour off.

To run it as "kubectl purlin", link it as kubectl-purlin on PATH. To complete
that command too, put a script named kubectl_complete-purlin on PATH, which runs
  exec kubectl purlin __complete "$@"`
	root.Example = `  purlin simulate examples/hello
  purlin vet claims/
  purlin status shop -n team-a`
	root.SilenceErrors, root.SilenceUsage = true, true
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl purlin"}
	}
	root.AddGroup(
		&cobra.Group{ID: groupClaims, Title: "With claims in files:"},
		&cobra.Group{ID: groupCluster, Title: "With a cluster:"},
		&cobra.Group{ID: groupPlatform, Title: "For platform teams:"},
	)
	root.AddCommand(newRender(), newVet(), newSimulate(), newGraph(), newDiff(), newPlan(), newImport(), newComponent())
	root.AddCommand(newStatus(), newApprove(), newRetry(), newOverride(), newOrphans(), newCheck(), newServe())
	root.AddCommand(newCatalog(), newPackage(), newRollout(), newDocgen())
	markFailures(root)
	return root
}

// needsSubcommand runs a command that only has others. Left to cobra, an unknown one would print the help and succeed.
func needsSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return usagef("unknown command %q; did you mean %q?", args[0], near[0])
	}
	return usagef("unknown command %q", args[0])
}

// markFailures tells a command's own errors from those that cobra finds in its arguments.
func markFailures(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if err == nil || errors.As(err, new(usageError)) {
				return err
			}
			return failure{err}
		}
	}
	for _, sub := range cmd.Commands() {
		markFailures(sub)
	}
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
