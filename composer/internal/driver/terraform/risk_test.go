package terraform

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

func TestRisks(t *testing.T) {
	const address = `module.m[0].t.n["a]\"b"]`
	cases := map[string]struct {
		change    tfplan.Change
		lost      bool
		stateless string
		want      string
	}{
		"Create":        {change: tfplan.Change{Action: tfplan.Create}},
		"Update":        {change: tfplan.Change{Action: tfplan.Update}},
		"Move":          {change: tfplan.Change{Action: tfplan.Move}},
		"Import":        {change: tfplan.Change{Action: tfplan.Import}},
		"Delete":        {change: tfplan.Change{Action: tfplan.Delete}, want: "deletes " + address},
		"Tainted":       {change: tfplan.Change{Action: tfplan.Replace}, want: "replaces " + address},
		"Forced":        {change: tfplan.Change{Action: tfplan.Replace, ReplacePaths: []claim.Path{{"a", "0"}, {"b"}}}, want: "replaces " + address + " (forced by a.0, b)"},
		"Lost":          {change: tfplan.Change{Action: tfplan.Create}, lost: true, want: "creates the lost " + address + " again, empty"},
		"Forget":        {change: tfplan.Change{Action: tfplan.Forget}, want: "would forget " + address},
		"UnknownAction": {change: tfplan.Change{Action: "create forget"}, want: "would create forget " + address},
		"ByType":        {change: tfplan.Change{Action: tfplan.Delete}, stateless: "t"},
		"ByAddress":     {change: tfplan.Change{Action: tfplan.Delete}, stateless: address},
		"WithoutKeys":   {change: tfplan.Change{Action: tfplan.Delete}, stateless: "module.m.t.n"},
		"OtherModule":   {change: tfplan.Change{Action: tfplan.Delete}, stateless: "t.n", want: "deletes " + address},
		"OtherInstance": {change: tfplan.Change{Action: tfplan.Delete}, stateless: `module.m[0].t.n["c"]`, want: "deletes " + address},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			plan := &tfplan.Plan{Resources: []tfplan.Resource{{Address: address, Type: "t", Change: tc.change, Lost: tc.lost}}}
			want := BeEmpty()
			if tc.want != "" {
				want = ConsistOf(tc.want)
			}
			NewWithT(t).Expect(risksOf(plan, []string{tc.stateless})).To(want)
		})
	}
}
