package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/mod/modconfig"
	"cuelang.org/go/mod/modfile"
	"cuelang.org/go/mod/module"
)

// root is the folder that the files appear to be in. It does not exist, so the
// loader sees nothing but the overlay.
var root, _ = filepath.Abs("/purlin-catalog")

const defaultModule = "module: \"catalog.example/catalog\"\nlanguage: version: \"v0.16.0\"\n"

// build evaluates the package at the top of files.
func build(files Files) (cue.Value, error) {
	overlay := map[string]load.Source{filepath.Join(root, "cue.mod", "module.cue"): load.FromString(defaultModule)}
	size := 0
	for _, name := range sortedKeys(files) {
		text := files[name]
		if !fs.ValidPath(name) {
			return cue.Value{}, fmt.Errorf("%q is not a path inside the catalog", name)
		}
		if lacksPackage(name, text) {
			return cue.Value{}, fmt.Errorf("%s:1:1: has no package clause, so CUE would ignore it; start it with \"package catalog\", as every file beside it", name)
		}
		size += len(text)
		if size > MaxBytes {
			return cue.Value{}, errTooLarge
		}
		path := filepath.Join(root, filepath.FromSlash(name))
		overlay[path] = source(path, text)
	}
	instance := load.Instances([]string{"."}, &load.Config{Dir: root, ModuleRoot: root, Overlay: overlay, Registry: noRegistry{}, Env: []string{}})[0]
	if instance.Err != nil {
		return cue.Value{}, plain(instance.Err)
	}
	v := cuecontext.New().BuildInstance(instance)
	return v, plain(v.Validate())
}

// lacksPackage finds a file at the top that would be left out by mistake. A name that
// starts with a dot or an underscore asks for that, and the loader reports bad syntax.
func lacksPackage(name, text string) bool {
	if strings.Contains(name, "/") || !strings.HasSuffix(name, ".cue") || name[0] == '.' || name[0] == '_' {
		return false
	}
	file, err := parser.ParseFile(name, text, parser.PackageClauseOnly)
	return err == nil && file.PackageName() == ""
}

// noRegistry keeps a catalog from reaching the network: what it imports, it carries.
type noRegistry struct{ modconfig.Registry }

var errNoRegistry = errors.New("a catalog cannot import from a registry; copy the package into cue.mod/pkg")

func (noRegistry) Requirements(context.Context, module.Version) ([]module.Version, error) {
	return nil, errNoRegistry
}

func (noRegistry) ModFile(context.Context, module.Version) (*modfile.File, error) {
	return nil, errNoRegistry
}

func (noRegistry) Fetch(context.Context, module.Version) (module.SourceLoc, error) {
	return module.SourceLoc{}, errNoRegistry
}

func (noRegistry) ModuleVersions(context.Context, string) ([]string, error) {
	return nil, errNoRegistry
}
