// Package tools finds the programs that tests and linters need beyond Go.
//
// A program on PATH wins. Otherwise it is installed, at a pinned version, into a cache outside the checkout:
// $PURLIN_CACHE, or "purlin" in the user's cache folder. Any number of goroutines and processes may ask at once.
// Installing needs the network, so ask before leaving it for a loopback-only namespace.
package tools

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Path returns the absolute path of the named program, installing it if it must.
func Path(ctx context.Context, name string) (string, error) {
	env, isConda := condaPrograms[name]
	tool, isGo := goTools[name]
	if !isConda && !isGo {
		return "", fmt.Errorf("unknown program %q; choose from %s", name, strings.Join(Names(), ", "))
	}
	if path, err := exec.LookPath(name); err == nil && !tool.ambiguous {
		return filepath.Abs(path)
	}
	if isGo {
		return tool.build(ctx, name)
	}
	prefix, err := env.install(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot install %s: %w", name, err)
	}
	return filepath.Join(prefix, "bin", name), nil
}

// Names lists the programs that Path knows.
func Names() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(condaPrograms)), maps.Keys(goTools))))
}

// Root returns the top folder of the checkout that this package was compiled from.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}
