//go:build e2e

package modules

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/purlin-dev/purlin/test/modules/moto"
)

// object holds variables, outputs or a resource's attributes, as JSON has them.
type object = map[string]any

// has matches an object with at least these entries, each a value or a matcher.
func has(entries object) types.GomegaMatcher {
	var all []types.GomegaMatcher
	for key, value := range entries {
		all = append(all, HaveKeyWithValue(key, value))
	}
	return And(all...)
}

func expectValid(t *testing.T, m *moto.Module) {
	t.Helper()
	g := NewWithT(t)
	result, err := m.Tofu.Validate(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	ours := func(d tfjson.Diagnostic) bool { return d.Summary == "Provider development overrides are in effect" }
	g.Expect(slices.DeleteFunc(result.Diagnostics, ours)).To(BeEmpty())
}

// resources returns the attributes of each managed resource in the state, by address. It reads the file, because
// "tofu show" would load the whole provider.
func resources(t *testing.T, m *moto.Module) map[string]object {
	t.Helper()
	g := NewWithT(t)
	data, err := os.ReadFile(filepath.Join(m.Tofu.WorkingDir(), "terraform.tfstate"))
	g.Expect(err).NotTo(HaveOccurred())
	var state struct {
		Resources []struct {
			Mode, Type, Name string
			Instances        []struct {
				Key        json.RawMessage `json:"index_key"`
				Attributes object
			}
		}
	}
	g.Expect(json.Unmarshal(data, &state)).To(Succeed())

	byAddress := map[string]object{}
	for _, r := range state.Resources {
		if r.Mode != "managed" {
			continue
		}
		for _, instance := range r.Instances {
			address := r.Type + "." + r.Name
			if instance.Key != nil {
				address += fmt.Sprintf("[%s]", instance.Key)
			}
			byAddress[address] = instance.Attributes
		}
	}
	return byAddress
}

// plan returns what an apply would do to each resource, or nil if nothing.
func plan(t *testing.T, m *moto.Module, opts ...tfexec.PlanOption) map[string]*tfjson.Change {
	t.Helper()
	g := NewWithT(t)
	file := filepath.Join(t.TempDir(), "plan")
	changed, err := m.Tofu.Plan(t.Context(), append(opts, tfexec.Out(file))...)
	g.Expect(err).NotTo(HaveOccurred())
	if !changed {
		return nil
	}
	p, err := m.Tofu.ShowPlanFile(t.Context(), file)
	g.Expect(err).NotTo(HaveOccurred())
	changes := map[string]*tfjson.Change{}
	for _, c := range p.ResourceChanges {
		if !c.Change.Actions.NoOp() {
			changes[c.Address] = c.Change
		}
	}
	return changes
}

// expectRefused sets the variables, and expects the plan to fail with this text, wherever its lines are broken.
func expectRefused(t *testing.T, m *moto.Module, vars object, text string) {
	t.Helper()
	g := NewWithT(t)
	m.Set(vars)
	_, err := m.Tofu.Plan(t.Context())
	g.Expect(err).To(HaveOccurred())
	g.Expect(strings.Join(strings.Fields(err.Error()), " ")).To(ContainSubstring(text))
}

func expectSettled(t *testing.T, m *moto.Module) {
	t.Helper()
	NewWithT(t).Expect(plan(t, m)).To(BeNil(), "a second plan has changes")
}

func destroy(t *testing.T, m *moto.Module) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(m.Tofu.Destroy(t.Context())).To(Succeed())
	g.Expect(resources(t, m)).To(BeEmpty())
}
