package catalog

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/purlin-dev/purlin/schemas"
)

// MaxBytes is the size of a catalog's files together. A Composition carries
// them, and must fit in etcd.
const MaxBytes = 1 << 20

// libraryDir is where a catalog finds purlin.dev/std.
const libraryDir = "cue.mod/pkg/purlin.dev/std"

// Files is the text of a catalog, by slash-separated path. The package at the
// top is the catalog.
type Files map[string]string

// ReadFiles returns the CUE files in fsys, leaving out hidden folders and testdata.
func ReadFiles(fsys fs.FS) (Files, error) {
	files := Files{}
	size := int64(0)
	err := fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && name != "." && (strings.HasPrefix(d.Name(), ".") || d.Name() == "testdata"):
			return fs.SkipDir
		case d.IsDir() || path.Ext(name) != ".cue":
			return nil
		}
		info, err := fs.Stat(fsys, name)
		if err != nil {
			return err
		}
		if size += info.Size(); size > MaxBytes {
			return errTooLarge
		}
		text, err := fs.ReadFile(fsys, name)
		files[name] = string(text)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read catalog: %w", err)
	}
	return files, nil
}

var errTooLarge = fmt.Errorf("its files are larger than the limit of %d KiB", MaxBytes>>10)

// WithLibrary returns the files with this version's purlin.dev/std among them,
// unless they have their own. Such a catalog expands the same under any later
// version of the library.
func (f Files) WithLibrary() Files {
	for name := range f {
		if path.Dir(name) == libraryDir {
			return f
		}
	}
	all := maps.Clone(f)
	for name, text := range library() {
		all[path.Join(libraryDir, name)] = text
	}
	return all
}

func library() Files {
	files, err := ReadFiles(schemas.Library())
	if err != nil {
		panic(err) // The files are embedded.
	}
	return files
}
