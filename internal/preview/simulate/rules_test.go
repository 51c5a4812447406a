package simulate_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func TestCheckExpressions(t *testing.T) {
	custom, builtin := claim.ObjectRef{APIVersion: "example.com/v1", Kind: "Cache"}, claim.ObjectRef{APIVersion: "apps/v1", Kind: "StatefulSet"}
	cases := map[string]struct {
		kind                    claim.ObjectRef
		healthy, failed, output string
		fault                   string
	}{
		"AnyStatus":        {kind: custom, healthy: "self.status.ready == self.spec.replicas", failed: "self.status.phase.matches('^Err')", output: "self.status.host"},
		"Conditions":       {kind: custom, healthy: "self.status.conditions.exists(c, c.type == 'Ready' && c.observedGeneration == self.metadata.generation)"},
		"ADefault":         {kind: custom, healthy: "self.spec.defaulted > 0"},
		"KnownFields":      {kind: builtin, healthy: "self.status.?readyReplicas.orValue(0) == 1 && self.metadata.labels['a'] == 'b'", output: "self.spec.serviceName"},
		"Constant":         {kind: custom, healthy: "true"},
		"Misspelt":         {kind: custom, healthy: "self.stauts.nonsense", fault: "never be healthy: health.healthy: it reads self.stauts, which a Cache does not have"},
		"MisspeltOptional": {kind: custom, healthy: "self.?stauts.ready.orValue(false)", fault: "self.stauts"},
		"MisspeltKey":      {kind: custom, healthy: "self['stauts'].ready", fault: "self.stauts"},
		"UnknownField":     {kind: builtin, healthy: "self.status.readyReplica == 1", fault: "self.status.readyReplica, which a StatefulSet does not have"},
		"AgainstTheSpec":   {kind: custom, healthy: "self.status.ready && self.spec.replicas == 3", fault: "health.healthy is not true"},
		"WrongType":        {kind: custom, healthy: "self.spec.replicas.startsWith('2')", fault: "no such overload"},
		"AlwaysFailed":     {kind: custom, healthy: "true", failed: "self.spec.replicas == 2", fault: "health.failed is true"},
		"MisspeltFailure":  {kind: custom, healthy: "true", failed: "self.stauts.broken", fault: "never be seen to fail"},
		"MisspeltOutput":   {kind: custom, healthy: "true", output: "self.stauts.host", fault: `output "host" can never have a value`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			n := &graph.Node{
				Objects: []graph.Object{{
					Key: "o", Ref: tc.kind, Health: &graph.Health{Healthy: tc.healthy, Failed: tc.failed},
					Manifest: `{"kind": "` + tc.kind.Kind + `", "metadata": {"name": "x"}, "spec": {"replicas": 2}}`,
				}},
				Outputs: map[string]graph.Output{"host": {Object: "o", Expr: tc.output}},
			}
			g, err := NewWithT(t), errors.Join(simulate.CheckExpressions(n)...)
			if tc.fault == "" {
				g.Expect(err).NotTo(HaveOccurred())
				return
			}
			g.Expect(err).To(MatchError(ContainSubstring(tc.fault)))
		})
	}
}
