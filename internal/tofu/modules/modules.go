// Package modules finds the Terraform modules behind a catalog's sources on this machine.
//
// A source is at hand if the caller names its folder, if the catalog has a folder of the source's name, or if it is
// the built-in one.
package modules

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/purlin-dev/purlin/schemas"
)

const (
	// Builtin is the source of the library's types.
	Builtin = "purlin-modules"
	// Own is the source that a new catalog keeps its modules in.
	Own = "modules"
)

// A Finder locates sources. The zero value knows only the built-in one.
type Finder struct {
	// Catalog is the catalog's folder, if it has one.
	Catalog string
	// Folders holds sources that lie elsewhere, by name.
	Folders map[string]string
}

// A Source is a tree of modules.
type Source struct {
	// FS is not embedded, which would hide that it can read links.
	FS fs.FS
	// Location is what messages call it.
	Location string
}

// Find returns the named source, if it is at hand.
func (f Finder) Find(name string) (Source, bool) {
	if dir, ok := f.Folders[name]; ok {
		return Source{os.DirFS(dir), dir}, true
	}
	if dir := filepath.Join(f.Catalog, name); f.Catalog != "" && filepath.IsLocal(name) && isDir(dir) {
		return Source{os.DirFS(dir), dir}, true
	}
	if name == Builtin {
		return Source{schemas.Modules(), Builtin}, true
	}
	return Source{}, false
}

// Check fails if one of Folders is no folder, or is for none of the known sources.
func (f Finder) Check(known func(source string) bool) error {
	for _, name := range slices.Sorted(maps.Keys(f.Folders)) {
		dir := f.Folders[name]
		if !known(name) {
			return fmt.Errorf("no environment of the catalog has a source %q", name)
		}
		if !isDir(dir) {
			return fmt.Errorf("cannot read source %s: %s is not a folder", name, dir)
		}
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
