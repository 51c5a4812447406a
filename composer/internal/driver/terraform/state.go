package terraform

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

// unseenState is the reason for approval in a backend that we cannot look into. There
// the first plan shows whether a state exists, and goes ahead if it destroys nothing.
const unseenState = "it may have found a retained state"

func approvalSince(why string) []driver.Finding {
	f := driver.ApprovalSince(why)
	f.Precaution = why == unseenState
	return []driver.Finding{f}
}

// checkMissingState holds a lost node until its state is back. To send it would
// make an empty state, which a restore then takes for the real one and leaves alone.
func checkMissingState(v driver.View, n *driver.Node) []driver.Finding {
	if !n.Lost || n.State.Secret == "" {
		return nil
	}
	switch secret, answered := v.Get(driver.Secret(n.State.Secret)); {
	case !answered:
		return driver.Unanswered()
	case secret != nil:
		return nil
	}
	f := driver.Waiting("StateMissing", "had a state, and finds none; restore the Secret "+n.State.Secret)
	f.Waivable = true
	return []driver.Finding{f}
}

// riskOfEmptyState finds a plan that starts from nothing, for an object that is known to have had a state.
func riskOfEmptyState(plan *tfplan.Plan, o *driver.Object) []string {
	if p := o.Record.Protection; p != nil && p.Unproven || !plan.FromNothing() {
		return nil
	}
	return []string{"creates everything again, as the state that it had is missing or empty"}
}

// checkExistingState asks for approval of the first plan on a state that is
// already there: one that the claim adopts, or one that was retained. The module's
// settings may differ from those that made it, and no record says how.
func checkExistingState(v driver.View, n *driver.Node) []driver.Finding {
	if n.State.Adopted {
		return approvalSince("it adopts an existing state")
	}
	if id, imports := n.Fixed[graph.FixedImport]; imports {
		return approvalSince("it imports " + id.Value)
	}
	if n.State.Secret == "" {
		return approvalSince(unseenState)
	}
	secret, answered := v.Get(driver.Secret(n.State.Secret))
	if !answered {
		return driver.Unanswered()
	}
	var state struct{ Resources []struct{} }
	if secret.Text("data", "tfstate") != "" && (!unzip(secret, "tfstate", &state) || len(state.Resources) > 0) {
		return approvalSince("it found a retained state")
	}
	return nil
}

// checkStandingReason keeps a reason for approval in force until the node next
// passes. An object is sent before its plan is made, so by then the change is empty.
func checkStandingReason(n *driver.Node, c driver.Change, was *driver.Object) []driver.Finding {
	p := was.Record.Protection
	if p == nil || p.ApprovalReason == "" || c.Passed {
		return nil
	}
	harmless := c.Plan != nil && len(c.Plan.Risks) == 0 && len(c.Plan.Content.Destroyed()) == 0
	if p.ApprovalReason == unseenState && harmless && p.Approval == nil && !n.Protection.Manual && !n.Protection.Suspend {
		return nil
	}
	return approvalSince(p.ApprovalReason)
}

// checkSoleManager refuses to manage a state that another Terraform object does:
// each would undo or destroy what the other made. It is called for as long as the
// node has a reason for approval, so that two claims that adopt one state at once both stop.
func checkSoleManager(v driver.View, n *driver.Node, main *driver.Object) []driver.Finding {
	if n.State.Observed || !driver.Serves(v, terraformKind) {
		return nil
	}
	others, answered := v.List(terraformKind, nil)
	if !answered {
		return driver.Unanswered()
	}
	ours := stateOf(main.Decode())
	for _, other := range others {
		if other.Ref().Name == main.Ref.Name || observes(other) || stateOf(other) != ours {
			continue
		}
		if old := v.Existing(other.Ref()); old != nil && !other.Terminating() && slices.Contains(v.Removed(), old) {
			// The engine retains it for our sake, and approves none of its plans. It may have to stay for its users.
			if old.Record.Protection != nil && !old.Record.Protection.Delete && !mayApply(old.Live) {
				continue
			}
			return []driver.Finding{driver.NameInUse("waits for " + other.Ref().String() + ", which left the claim, to hand over its state")}
		}
		holder := other.Ref().String()
		if owner := other.Label(claim.LabelClaim); owner != "" {
			holder += " of the claim " + owner
		}
		if other.Terminating() {
			return []driver.Finding{driver.NameInUse("waits for " + holder + ", which has its state, to be deleted")}
		}
		return []driver.Finding{driver.Refusal("StateInUse",
			"cannot manage the state that "+holder+" manages; use ref or mode: Observe, or remove that object and retain what it made")}
	}
	return nil
}

// stateOf identifies the state of a Terraform object, with tofu-controller's defaults.
func stateOf(terraform resource.Object) string {
	backend := terraform.Map("spec", "backendConfig")
	return cmp.Or(terraform.Text("spec", "workspace"), "default") + "/" +
		cmp.Or(backend.Text("customConfiguration"), backend.Text("secretSuffix"), terraform.Ref().Name)
}

// maxUnzipped bounds what is read of a state or a plan.
const maxUnzipped = 16 << 20

// unzip decodes the gzipped JSON at a key of a Secret.
func unzip(secret resource.Object, key string, into any) bool {
	zipped, _ := secret.SecretValue(key)
	r, err := gzip.NewReader(strings.NewReader(zipped))
	return err == nil && json.NewDecoder(io.LimitReader(r, maxUnzipped)).Decode(into) == nil
}
