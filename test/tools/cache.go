package tools

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// cached returns the cache's folder for name at the given pins, first calling fill to make it if no earlier call
// succeeded. A conda environment cannot be moved, so the folder is filled in place and a marker says that it is whole.
func cached(name, pins string, fill func(dir string) error) (string, error) {
	root, err := cacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(pins))
	dir := filepath.Join(root, fmt.Sprintf("%s-%x", name, sum[:6]))

	lock, err := os.OpenFile(dir+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return "", fmt.Errorf("cannot lock the cache: %w", err)
	}
	defer lock.Close()
	// The kernel drops the lock when its holder dies, so an interrupted install blocks nobody.
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("cannot lock the cache: %w", err)
	}

	marker := filepath.Join(dir, ".installed")
	if _, err := os.Stat(marker); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "installing %s into %s\n", name, dir)
	if err := os.RemoveAll(dir); err != nil {
		return "", fmt.Errorf("cannot remove an unfinished install: %w", err)
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(marker, nil, 0o600)
}

func cacheDir() (string, error) {
	dir := os.Getenv("PURLIN_CACHE")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("cannot find a cache folder; set PURLIN_CACHE: %w", err)
		}
		dir = filepath.Join(base, "purlin")
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", fmt.Errorf("cannot create the cache: %w", err)
	}
	return filepath.Abs(dir)
}

// output runs cmd and returns what it printed, or an error that holds its diagnostics.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}
