// Package scaffold lays out a catalog's folder: its first files, its copy of purlin.dev/std, and its modules.
package scaffold

import (
	"bytes"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
)

const libraryDir = "cue.mod/pkg/purlin.dev/std"

// The suffix keeps CUE's tools from taking the template for a catalog.
const templateSuffix = ".tmpl"

//go:embed template
var template embed.FS

// Init starts a catalog in dir, but for the library, and returns the paths that it wrote. It overwrites nothing.
func Init(dir string) ([]string, error) {
	// Bucket names are global, so two platforms with one name for their cluster would collide.
	cluster := "cluster-" + strings.ToLower(rand.Text()[:10])
	files := map[string][]byte{}
	err := fs.WalkDir(template, "template", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		target := filepath.Join(dir, strings.TrimSuffix(strings.TrimPrefix(name, "template/"), templateSuffix))
		text, err := template.ReadFile(name)
		files[target] = bytes.ReplaceAll(text, []byte("{cluster}"), []byte(cluster))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start a catalog: %w", err)
	}
	// The README only makes sure of the folder, which the first environment names as a source.
	if _, err := os.Stat(filepath.Join(dir, "modules")); err == nil {
		delete(files, filepath.Join(dir, "modules", "README.md"))
	}
	paths := slices.Sorted(maps.Keys(files))
	for _, p := range slices.Concat(cueFiles(dir), paths, []string{filepath.Join(dir, libraryDir)}) {
		if _, err := os.Lstat(p); err == nil {
			return nil, fmt.Errorf("cannot start a catalog: %s exists; to update only the library, use --refresh", p)
		}
	}
	for _, p := range paths {
		if err := write(p, files[p], 0o644); err != nil {
			return nil, fmt.Errorf("cannot start a catalog: %w", err)
		}
	}
	return paths, nil
}

// Refresh gives a catalog this version's library in place of any other, and returns the copy's folder.
func Refresh(dir string) (string, error) {
	if _, err := os.Stat(filepath.Join(dir, "cue.mod")); err != nil {
		return "", fmt.Errorf("cannot refresh the library: %s has no cue.mod, so it is not a catalog", dir)
	}
	target := filepath.Join(dir, libraryDir)
	var errs []error
	for _, old := range cueFiles(target) {
		errs = append(errs, os.Remove(old))
	}
	for name, text := range library() {
		errs = append(errs, write(filepath.Join(dir, name), []byte(text), 0o644))
	}
	if err := errors.Join(errs...); err != nil {
		return "", fmt.Errorf("cannot refresh the library: %w", err)
	}
	return target, nil
}

// Current reports whether a catalog uses this version's library, by having a true copy or none.
func Current(files catalog.Files) bool {
	own := maps.Clone(files)
	maps.DeleteFunc(own, func(name, _ string) bool { return path.Dir(name) != libraryDir })
	return len(own) == 0 || maps.Equal(own, library())
}

func library() catalog.Files { return catalog.Files{}.WithLibrary() }

// cueFiles returns those directly in dir, which need not exist.
func cueFiles(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".cue" {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}

func write(path string, content []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}
