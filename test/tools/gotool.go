package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// toolchain builds the Go tools. They need a newer Go than Purlin does.
const toolchain = "go1.27.3"

// A goTool is the tool dependency of the module in the folder of the same name, whose go.mod pins its version.
// Each has a module of its own because their dependencies conflict with each other's and with ours.
type goTool struct {
	module, pkg string
	// versionVariable, if the tool has one, is set to its version, as in a release.
	versionVariable string
	// ambiguous is set when a different program commonly goes by the same name, so PATH is not to be trusted.
	ambiguous bool
}

var goTools = map[string]goTool{
	// A "crossplane" on PATH is usually the command line, not the controller.
	"crossplane": {
		module: "github.com/crossplane/crossplane/v2", pkg: "/cmd/crossplane", ambiguous: true,
		versionVariable: "github.com/crossplane/crossplane-runtime/v2/pkg/version.version",
	},
	"crossplane-cli":       {module: "github.com/crossplane/cli/v2", pkg: "/cmd/crossplane"},
	"kustomize-controller": {module: "github.com/fluxcd/kustomize-controller"},
	"source-controller":    {module: "github.com/fluxcd/source-controller"},
}

// SourceDir returns the read-only folder, in the module cache, of the named Go tool's pinned source.
// It is where to read the tool's CRDs and chart. It builds nothing.
func SourceDir(ctx context.Context, name string) (string, error) {
	tool, ok := goTools[name]
	if !ok {
		return "", fmt.Errorf("%q is not a Go tool", name)
	}
	if _, err := output(goCommand(ctx, name, "mod", "download", tool.module)); err != nil {
		return "", fmt.Errorf("cannot download %s: %w", name, err)
	}
	dir, err := output(goCommand(ctx, name, "list", "-m", "-f", "{{.Dir}}", tool.module))
	if err != nil {
		return "", fmt.Errorf("cannot find the source of %s: %w", name, err)
	}
	return strings.TrimSpace(dir), nil
}

func (t goTool) build(ctx context.Context, name string) (string, error) {
	pins, err := os.ReadFile(filepath.Join(moduleDir(name), "go.mod"))
	if err != nil {
		return "", fmt.Errorf("cannot build %s: %w", name, err)
	}
	dir, err := cached(name, toolchain+string(pins)+t.versionVariable, func(dir string) error {
		version, err := output(goCommand(ctx, name, "list", "-m", "-f", "{{.Version}}", t.module))
		if err != nil {
			return err
		}
		flags := "-ldflags=-s -w"
		if t.versionVariable != "" {
			flags += " -X " + t.versionVariable + "=" + strings.TrimSpace(version)
		}
		// The linker drops the debugging data, so the compiler need not spend time on it.
		_, err = output(goCommand(ctx, name, "build", "-gcflags=all=-dwarf=false", flags, "-o", filepath.Join(dir, name), t.module+t.pkg))
		return err
	})
	if err != nil {
		return "", fmt.Errorf("cannot build %s: %w", name, err)
	}
	return filepath.Join(dir, name), nil
}

func moduleDir(name string) string { return filepath.Join(Root(), "test", "tools", name) }

func goCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = moduleDir(name)
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN="+toolchain, "CGO_ENABLED=0", "GOWORK=off")
	return cmd
}
