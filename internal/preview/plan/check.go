package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/tofu"
)

// check finds what is missing from the options before the first plan, since plans take minutes.
func (r *run) check() error {
	var errs []error
	named := map[string]int{}
	for _, g := range r.graphs {
		for _, n := range terraformNodes(g) {
			named[n.ID]++
			named[fullID(g, n)]++
			errs = append(errs, r.checkSource(g, n))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.StateFiles)) {
		switch named[id] {
		case 0:
			errs = append(errs, fmt.Errorf("--state-file names %s, which is not a Terraform node of these claims", id))
		case 1:
		default:
			errs = append(errs, fmt.Errorf("--state-file names %s, which several claims have; write NAMESPACE/CLAIM/%[1]s", id))
		}
	}
	if err := errors.Join(errs...); err != nil || len(named) == 0 {
		return err
	}
	return r.findProgram()
}

func (r *run) checkSource(g *graph.Graph, n *graph.Node) error {
	for _, o := range composer.Render(g, n) {
		if o.Get("spec", "sourceRef") == nil {
			continue
		}
		name, dir := moduleOf(o.Map("spec"))
		if r.Sources[name] == nil {
			return fmt.Errorf("%s/%s %s needs the source %q; give its folder with --modules %[4]s=DIR", g.Namespace, g.Name, n.ID, name)
		}
		if info, err := fs.Stat(r.Sources[name], dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%s/%s %s needs the folder %q, which the source %q lacks; give its top folder with --modules %[5]s=DIR", g.Namespace, g.Name, n.ID, dir, name)
		}
	}
	return nil
}

// moduleOf returns the name of a Terraform object's source, and its module's folder there.
func moduleOf(spec resource.Object) (source, dir string) {
	return spec.Text("sourceRef", "name"), path.Clean(spec.Text("path"))
}

// findProgram makes Program a path that holds in any folder.
func (r *run) findProgram() error {
	name := cmp.Or(r.Program, tofu.Find())
	if name == "" {
		return errors.New("cannot find tofu or terraform on PATH; install one, or name it with --tofu")
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return fmt.Errorf("cannot find the program %s", name)
	}
	r.Program, err = filepath.Abs(found)
	return err
}
