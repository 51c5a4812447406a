package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/tofu"
)

// checkSaveDir refuses a folder that holds anything, since a tool would take an earlier run's plans for this one's.
func (r *run) checkSaveDir() error {
	if r.SaveDir == "" {
		return nil
	}
	switch entries, err := os.ReadDir(r.SaveDir); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot save plans: %w", err)
	case len(entries) > 0:
		return fmt.Errorf("cannot save plans in %s, which is not empty; name a new folder", r.SaveDir)
	}
	seen := map[[2]string]bool{}
	for _, g := range r.graphs {
		key := [2]string{g.Namespace, g.Name}
		if seen[key] {
			return fmt.Errorf("cannot save two plans of the claim %s/%s; plan each overlay on its own", g.Namespace, g.Name)
		}
		seen[key] = true
	}
	return nil
}

// keepToSave keeps a node's plan for save. If its module does not know a secret for one, any value may derive from that.
func (r *run) keepToSave(res *result, p *tfplan.Plan, exposed string) {
	switch {
	case r.SaveDir == "":
	case exposed != "":
		res.Notes = append(res.Notes, "its plan is not saved, since the module does not mark its "+exposed+" sensitive")
	default:
		res.plan = p
	}
}

// save writes the plans. It comes last, so that each is searched for the sensitive values of all the others.
func (r *run) save() error {
	for _, g := range r.graphs {
		for _, n := range terraformNodes(g) {
			if err := r.savePlan(g, n); err != nil {
				return fmt.Errorf("cannot save the plan of %s: %w", fullID(g, n), err)
			}
		}
	}
	return nil
}

func (r *run) savePlan(g *graph.Graph, n *graph.Node) error {
	if r.done[n].plan == nil {
		return nil
	}
	plan, err := r.done[n].plan.Masked()
	if err != nil {
		return err
	}
	text, err := json.Marshal(r.secrets.mask(plan))
	if err != nil {
		return err
	}
	return tofu.WriteFile(filepath.Join(r.SaveDir, g.Namespace, g.Name, n.ID+".json"), append(text, '\n'))
}

// mask returns a decoded value with a mask for each text or number that holds a secret, and without each field whose name does.
func (s *secrets) mask(v any) any {
	switch v := v.(type) {
	case string, json.Number:
		if s.Reveals(fmt.Sprint(v)) {
			return redact.Mask
		}
	case []any:
		for i := range v {
			v[i] = s.mask(v[i])
		}
	case map[string]any:
		for key := range v {
			if v[key] = s.mask(v[key]); s.Reveals(key) {
				delete(v, key)
			}
		}
	}
	return v
}
