package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// A Placement says where a module stands in a catalog's own source.
type Placement struct {
	// Path is its folder within the source, and Dir that folder on disk.
	Path, Dir string

	missing []modules.File
}

// Place finds the module in the catalog's own source or, if it lies elsewhere, plans its copy to the given path there.
// It writes nothing, and refuses to replace other content: that may hold the author's edits.
func Place(catalog, module, path string) (*Placement, error) {
	source := filepath.Join(catalog, modules.Own)
	if inside, ok := within(source, module); ok {
		return &Placement{Path: filepath.ToSlash(inside), Dir: module}, nil
	}
	if _, ok := within(module, catalog); ok {
		return nil, fmt.Errorf("cannot copy %s into the catalog, which lies inside it; name the Flux source that holds it with --source", module)
	}
	if !filepath.IsLocal(path) {
		return nil, fmt.Errorf("cannot copy the module to %q, which is outside %s", path, source)
	}
	p := &Placement{Path: path, Dir: filepath.Join(source, path)}
	files, err := modules.Files(os.DirFS(module))
	if err != nil {
		return nil, fmt.Errorf("cannot copy module %s: %w", module, err)
	}
	present, err := modules.Files(os.DirFS(p.Dir))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		p.missing = files
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", p.Dir, err)
	case !slices.EqualFunc(files, present, func(a, b modules.File) bool { return a.Path == b.Path && bytes.Equal(a.Content, b.Content) }):
		return nil, fmt.Errorf("%s differs from %s; import that folder itself or, to take the new version, remove it and import again", p.Dir, module)
	}
	return p, nil
}

// Copy makes the planned copy, and reports whether there was one to make.
func (p *Placement) Copy() (bool, error) {
	for _, f := range p.missing {
		mode := fs.FileMode(0o644)
		if f.Executable {
			mode = 0o755
		}
		if err := write(filepath.Join(p.Dir, f.Path), f.Content, mode); err != nil {
			return false, fmt.Errorf("cannot copy the module: %w", err)
		}
	}
	return len(p.missing) > 0, nil
}

// within returns path relative to dir, if it is dir or below it.
func within(dir, path string) (string, bool) {
	dir, errDir := filepath.Abs(dir)
	path, errPath := filepath.Abs(path)
	relative, err := filepath.Rel(dir, path)
	return relative, errors.Join(errDir, errPath, err) == nil && filepath.IsLocal(relative)
}
