package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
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
	for name, text := range files {
		if !fs.ValidPath(name) {
			return cue.Value{}, fmt.Errorf("%q is not a path inside the catalog", name)
		}
		size += len(text)
		overlay[filepath.Join(root, filepath.FromSlash(name))] = load.FromString(text)
	}
	if size > MaxBytes {
		return cue.Value{}, errTooLarge
	}
	instance := load.Instances([]string{"."}, &load.Config{Dir: root, ModuleRoot: root, Overlay: overlay, Registry: noRegistry{}, Env: []string{}})[0]
	if instance.Err != nil {
		return cue.Value{}, plain(instance.Err)
	}
	v := cuecontext.New().BuildInstance(instance)
	return v, plain(v.Validate())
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
