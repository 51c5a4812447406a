package modules

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// local matches what Git and a local Terraform run leave beside a module. State and plans hold secrets.
var local = regexp.MustCompile(`^\.git$|^\.terraform$|\.tfstate($|\.)|(^|\.)tfplan$`)

// A File is one file of a source.
type File struct {
	Path       string
	Content    []byte
	Executable bool
}

// Files returns what may be published of fsys, in lexical order: all but .git, .terraform, state and plan files.
// Flux does not unpack a link, so one to another of these files becomes a copy of it.
func Files(fsys fs.FS) ([]File, error) {
	var files []File
	err := fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		skip := name != "." && local.MatchString(d.Name())
		switch {
		case skip && d.IsDir():
			return fs.SkipDir
		case skip || d.IsDir():
			return nil
		case !d.Type().IsRegular() && !linksInside(fsys, name):
			return fmt.Errorf("%s is not a regular file; if it is a link, copy its target in its place", name)
		}
		info, err := fs.Stat(fsys, name)
		if err != nil {
			return err
		}
		content, err := fs.ReadFile(fsys, name)
		files = append(files, File{Path: name, Content: content, Executable: info.Mode()&0o100 != 0})
		return err
	})
	return files, err
}

// linksInside reports whether name links to a file that is published anyway. Following any other link could publish
// any file of this machine. A link to a folder on the way is refused when the walk reaches it.
func linksInside(fsys fs.FS, name string) bool {
	link, err := fs.ReadLink(fsys, name)
	if err != nil || path.IsAbs(link) || slices.ContainsFunc(strings.Split(link, "/"), local.MatchString) {
		return false
	}
	info, err := fs.Lstat(fsys, path.Join(path.Dir(name), link))
	return err == nil && info.Mode().IsRegular()
}
