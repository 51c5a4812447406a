package importer

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/authoring/scaffold"
	"github.com/purlin-dev/purlin/internal/sandboxed"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// Added is what Add wrote, and what it could not carry over.
type Added struct {
	Files []string `json:"files"`
	Notes []Note   `json:"notes"`
}

// Add imports a module as a type and, unless a Flux source holds the module, copies it into the catalog.
func Add(o Options) (Added, error) {
	if err := checkTypeName(o); err != nil {
		return Added{}, err
	}
	place := &scaffold.Placement{}
	if o.Source == "" {
		// A folder that holds no module is refused before all of it is read.
		m, err := ReadModule(o.Module)
		if err == nil {
			place, err = scaffold.Place(o.Catalog, o.Module, cmp.Or(o.Path, o.Name))
		}
		if err != nil {
			return Added{}, err
		}
		if len(m.outside) > 0 && place.Dir != o.Module {
			return Added{}, fmt.Errorf("%s: calls a module outside its folder, which a copy would lack; copy the whole tree under %s, and import the folder there",
				m.outside[0], filepath.Join(o.Catalog, modules.Own))
		}
		o.Path = place.Path
	}
	r, err := Import(o)
	if err != nil {
		return Added{}, err
	}
	result := Added{Files: []string{r.Generated}, Notes: append([]Note{}, r.Notes...)}
	if r.Created {
		result.Files = append(result.Files, r.Authored)
	}
	if r.Backup != "" {
		result.Files = append(result.Files, r.Backup)
	}
	if o.Source == "" {
		for _, n := range modules.Notices(os.DirFS(o.Module)) {
			result.Notes = append(result.Notes, Note{Position: o.Module, Path: n.Path, Message: n.Message})
		}
	}
	copied, err := place.Copy()
	if copied {
		result.Files = append(result.Files, place.Dir)
	}
	return result, err
}

// checkTypeName refuses a name that the catalog keeps for something else. CUE would merge two types of one name.
func checkTypeName(o Options) error {
	if err := CheckName(o.Name); err != nil || Imported(o.Catalog, o.Name) {
		return err
	}
	// Only a catalog knows which names it keeps.
	const trial = "package trial\nimport \"purlin.dev/std\"\nstd.#Catalog\nenvironments: std.environments\ntypes: %q: {}\n"
	if _, err := catalog.Load(catalog.Files{"name.cue": fmt.Sprintf(trial, o.Name)}); err != nil {
		return fmt.Errorf("a type cannot take this name: %s is kept for a field beside the type", o.Name)
	}
	var c *catalog.Catalog
	files, err := catalog.ReadFiles(os.DirFS(o.Catalog))
	if err == nil {
		c, err = sandboxed.Load(files)
	}
	if err != nil {
		return nil //nolint:nilerr // An environment may name the type before it exists. The test reports what else is wrong.
	}
	if slices.ContainsFunc(c.Types(), func(t catalog.Type) bool { return t.Name == o.Name }) {
		return fmt.Errorf("the catalog already has a type %s; choose another name", o.Name)
	}
	return nil
}
