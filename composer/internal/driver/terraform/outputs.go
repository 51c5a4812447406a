package terraform

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

// Outputs reads the Secret that the node's own Terraform object wrote, and no other of that name.
func (Driver) Outputs(v driver.View, n *driver.Node) driver.Outputs {
	outputs := driver.ReadOutputs(v, n, func(main *driver.Object, secret resource.Object) bool { return wrote(v, main.Ref, secret) })
	if main := driver.MainOf(n.Existing); main != nil && main.Record.Protection != nil {
		outputs.Plan = lastPlan(v, n, main)
		outputs.Marked = markedSensitive(n, main, outputs.Plan)
	}
	for _, name := range outputs.Marked {
		if value, ok := outputs.Values[name]; ok {
			value.Sensitive = true
			outputs.Values[name] = value
		}
	}
	return outputs
}

// wrote reports whether a Terraform object wrote an outputs Secret. A restore
// strips the owner, and tofu-controller never puts it back.
func wrote(v driver.View, terraform claim.ObjectRef, secret resource.Object) bool {
	if owner := secret.Controller(); owner != nil {
		return owner.Text("kind") == terraform.Kind && owner.Text("name") == terraform.Name
	}
	return secret.Label(claim.LabelClaim) == v.Name()
}

// lastPlan returns the plan that was stored last, or nil. A settled claim reads none.
func lastPlan(v driver.View, n *driver.Node, main *driver.Object) *tfplan.Plan {
	passed := n.Prior.Passed == driver.ReleaseOf(main.Record.Revision, main.Record.Serial, []*driver.Object{main})
	if n.State.Observed || passed && healthOf(main.Live).State == health.Healthy {
		return nil
	}
	store := &planStore{view: v, whole: tfplan.SecretName(main.Live)}
	plan, _ := tfplan.Last(main.Live, store.get, maxUnzipped) // There is none yet, or a person must approve it unread.
	return plan
}

// markedSensitive returns the outputs that are declared plain, and that the module marks sensitive.
// A plan is stored before the outputs are written, and the record keeps what it said.
func markedSensitive(n *driver.Node, main *driver.Object, plan *tfplan.Plan) []string {
	marked := slices.Clone(main.Record.Protection.Sensitive)
	for name, out := range n.Outputs {
		if plan != nil && !out.Sensitive && plan.MarksOutput(out.Secret.Key) {
			marked = append(marked, name)
		}
	}
	slices.Sort(marked)
	return slices.Compact(marked)
}
