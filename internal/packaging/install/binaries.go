package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/purlin-dev/purlin/internal/packaging/oci"
)

const modulePath = "github.com/purlin-dev/purlin"

// Binaries returns the function's binaries, by architecture. Each path is a static Linux binary, or a checkout of
// Purlin, from which Go builds both.
func Binaries(ctx context.Context, paths ...string) (map[string][]byte, error) {
	binaries := map[string][]byte{}
	for _, path := range paths {
		found, err := binariesAt(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("cannot take the function from %s: %w", path, err)
		}
		for _, binary := range found {
			arch, err := oci.Architecture(binary)
			if err == nil && binaries[arch] != nil {
				err = fmt.Errorf("there is a binary for %s already", arch)
			}
			if err != nil {
				return nil, fmt.Errorf("cannot take the function from %s: %w", path, err)
			}
			binaries[arch] = binary
		}
	}
	return binaries, nil
}

func binariesAt(ctx context.Context, path string) ([][]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		binary, err := os.ReadFile(path)
		return [][]byte{binary}, err
	}
	mod, _ := os.ReadFile(filepath.Join(path, "go.mod"))
	if words := strings.Fields(string(mod)); len(words) < 2 || words[1] != modulePath {
		return nil, errors.New("it is a folder, but no checkout of " + modulePath)
	}
	out, err := os.MkdirTemp("", "purlin-function-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(out)

	var binaries [][]byte
	for _, arch := range []string{"amd64", "arm64"} {
		target := filepath.Join(out, arch)
		cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags", "-s -w", "-o", target, ".")
		cmd.Dir = path
		cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
		if text, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("cannot build for %s: %w\n%s", arch, err, text)
		}
		binary, err := os.ReadFile(target)
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, binary)
	}
	return binaries, nil
}
