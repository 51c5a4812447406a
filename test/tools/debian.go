package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Debian returns a folder that holds the files of some Debian packages, but not those of their dependencies.
// They are unpacked and never installed, which would start containerd as the machine's root.
func Debian(ctx context.Context, packages ...string) (string, error) {
	dir, err := cached("debian", strings.Join(packages, " "), func(dir string) error {
		work, err := os.MkdirTemp("", "apt-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(work)
		// The lists are our own too, so that this needs no privilege and leaves the machine's as they are.
		private := []string{"-o", "Dir::State::Lists=" + work, "-o", "Dir::Cache=" + work}
		for _, args := range [][]string{{"update"}, append([]string{"download"}, packages...)} {
			apt := exec.CommandContext(ctx, "apt-get", append(private, args...)...)
			apt.Dir = work
			if _, err := output(apt); err != nil {
				return err
			}
		}
		archives, err := filepath.Glob(filepath.Join(work, "*.deb"))
		if err != nil {
			return err
		}
		for _, archive := range archives {
			if _, err := output(exec.CommandContext(ctx, "dpkg-deb", "--extract", archive, dir)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("cannot unpack Debian's %s: %w", strings.Join(packages, ", "), err)
	}
	return dir, nil
}
