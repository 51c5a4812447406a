package tfplan_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/tfplan"
)

func TestMaskedLeavesNothingThatIsMarked(t *testing.T) {
	const resources = `{"root_module": {"child_modules": [{"resources": [{"values": {"a": ["open-1", "planted"]}, "sensitive_values": {"a": [false, true]}}]}]},
		"outputs": {"o": {"sensitive": true, "value": {"planted": 1}}}}`
	for name, tc := range map[string]struct{ part, kept string }{
		"Planned": {`"planned_values": ` + resources, "open-1"},
		"Prior":   {`"prior_state": {"format_version": "1.0", "values": ` + resources + `}`, "open-1"},
		"Change": {
			`"resource_changes": [{"change": {"actions": ["update"], "before": {"a": "planted"}, "after": {"a": "planted", "n": 20}, "after_sensitive": {"a": true}}}]`, `"n":20`,
		},
		"Output": {`"output_changes": {"o": {"actions": ["create"], "after": "planted", "after_sensitive": true}}`, `"create"`},
		"Variable": {
			`"variables": {"a": {"value": "planted"}, "b": {"value": "open-1"}}, "configuration": {"root_module": {"variables": {"a": {"sensitive": true, "default": "planted"}}}}`, "open-1",
		},
		"Constant": {
			`"configuration": {"provider_config": {"aws": {"expressions": {"region": {"constant_value": "eu-west-1"}, "secret_key": {"constant_value": "planted"}}}}}`, "eu-west-1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p, err := tfplan.Decode(strings.NewReader(`{"format_version": "1.2", ` + tc.part + "}"))
			g.Expect(err).NotTo(HaveOccurred())
			masked, err := p.Masked()
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(json.Marshal(masked)).To(And(ContainSubstring(tc.kept), Not(ContainSubstring("planted"))))
		})
	}
}
