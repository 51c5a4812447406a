package modules

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// ScratchPrefix starts the name of the folder that "purlin plan" works in.
const ScratchPrefix = "purlin-plan-"

// A File is one file of a source.
type File struct {
	Path       string
	Content    []byte
	Executable bool
}

// Files returns what may be published of fsys, in lexical order: all that is not private.
// Flux does not unpack a link, so one to another of these files becomes a copy of it.
// It refuses a file of variables that sets a sensitive one.
func Files(fsys fs.FS) ([]File, error) {
	files, others, err := walk(fsys, true)
	if err == nil && len(others) > 0 {
		return nil, fmt.Errorf("%s is not a regular file; if it is a link, copy its target in its place", others[0])
	}
	for _, f := range files {
		if err == nil && loaded.MatchString(path.Base(f.Path)) {
			err = refuseSecrets(fsys, f)
		}
	}
	return files, err
}

// Served returns what Flux serves of fsys. A link is left out, unless the source is packaged and Files would copy it.
func Served(fsys fs.FS, packaged bool) ([]File, error) {
	files, _, err := walk(fsys, packaged)
	return files, err
}

// walk also returns the names of what is not a regular file, and is not copied.
func walk(fsys fs.FS, packaged bool) (files []File, others []string, err error) {
	err = fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		skip := name != "." && (local.MatchString(d.Name()) || packaged && private(d.Name()))
		switch {
		case skip && d.IsDir():
			return fs.SkipDir
		case skip || d.IsDir():
			return nil
		case !d.Type().IsRegular() && (!packaged || !linksInside(fsys, name)):
			others = append(others, name)
			return nil
		}
		info, err := fs.Stat(fsys, name)
		if err != nil {
			return err
		}
		content, err := fs.ReadFile(fsys, name)
		files = append(files, File{Path: name, Content: content, Executable: info.Mode()&0o100 != 0})
		return err
	})
	return files, others, err
}

// linksInside reports whether name links to a file that is published anyway. Following any other link could publish
// any file of this machine. A link to a folder on the way is refused when the walk reaches it.
func linksInside(fsys fs.FS, name string) bool {
	link, err := fs.ReadLink(fsys, name)
	if err != nil || path.IsAbs(link) || slices.ContainsFunc(strings.Split(link, "/"), private) {
		return false
	}
	info, err := fs.Lstat(fsys, path.Join(path.Dir(name), link))
	return err == nil && info.Mode().IsRegular()
}
