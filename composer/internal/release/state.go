package release

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// unseenState is the caution for a backend that we cannot look into. There the
// first plan shows whether a state exists, and goes ahead if it destroys nothing.
const unseenState = "it may have found a retained state"

// existingState asks for approval of the first plan on a state that is already
// there: one that the claim adopts, or one that was retained. The module's
// settings may differ from those that made it, and no record says how.
func (p *pass) existingState(n *node, t *target) *stop {
	main := mainOf(t.objects)
	if n.Data == nil || n.Data.State == nil || main == nil || p.existing[main.key] != nil {
		return nil
	}
	if n.Data.State.Adopted {
		t.caution = "it adopts an existing state"
		return nil
	}
	if n.Data.State.Secret == "" {
		t.caution = unseenState
		return nil
	}
	secret, answered := p.get(secretRef(n.Data.State.Secret))
	if !answered {
		return unanswered
	}
	var state struct{ Resources []struct{} }
	if secret.Text("data", "tfstate") != "" && (!unzip(secret, "tfstate", &state) || len(state.Resources) > 0) {
		t.caution = "it found a retained state"
	}
	return nil
}

// soleManager refuses to manage a state that another Terraform object does: each
// would undo or destroy what the other made. It looks for as long as the node's
// plans are guarded, so that two claims that adopt one state at once both stop.
func (p *pass) soleManager(n *node, t *target) *stop {
	main := mainOf(t.objects)
	if n.Data == nil || n.Data.State == nil || n.Data.State.Observed || main == nil {
		return nil
	}
	if was := p.sentData(main.key); t.caution == "" && (was == nil || was.Guard == "") || !p.serves(health.Terraform) {
		return nil
	}
	others, answered := p.list(health.Terraform, nil)
	if !answered {
		return unanswered
	}
	ours := stateOf(main.template())
	for _, other := range others {
		if other.Ref().Name == main.ref.Name || other.Text("spec", "approvePlan") == "disable" || stateOf(other) != ours {
			continue
		}
		holder := other.Ref().String()
		if owner := other.Label(claim.LabelClaim); owner != "" {
			holder += " of the claim " + owner
		}
		if other.Terminating() {
			return &stop{reason: reasonNameInUse, message: "waits for " + holder + ", which has its state, to be deleted"}
		}
		return refuse("StateInUse", "cannot manage the state that "+holder+" manages; use ref or mode: Observe, or remove that object and retain what it made")
	}
	return nil
}

// stateOf identifies the state of a Terraform object, with tofu-controller's defaults.
func stateOf(terraform resource.Object) string {
	backend := terraform.Map("spec", "backendConfig")
	return cmp.Or(terraform.Text("spec", "workspace"), "default") + "/" +
		cmp.Or(backend.Text("customConfiguration"), backend.Text("secretSuffix"), terraform.Ref().Name)
}

// unzip decodes the gzipped JSON at a key of a Secret.
func unzip(secret resource.Object, key string, into any) bool {
	const limit = 16 << 20
	zipped, _ := secret.SecretValue(key)
	r, err := gzip.NewReader(strings.NewReader(zipped))
	return err == nil && json.NewDecoder(io.LimitReader(r, limit)).Decode(into) == nil
}

// A plan is what we read of Terraform's JSON plan.
type plan struct {
	Changes []struct {
		Address string
		Change  struct{ Actions []string }
	} `json:"resource_changes"`
}

// pendingPlan returns the plan that awaits approval, or nil if it cannot be read.
func (p *pass) pendingPlan(o *object) *plan {
	secret, _ := p.get(secretRef("tfplan-default-" + o.ref.Name + ".json"))
	var pl plan
	if secret.Annotation("savedPlan") != health.PendingPlan(o.live) || !unzip(secret, "tfplan", &pl) {
		return nil
	}
	return &pl
}

// addresses returns the resources to which the plan does something.
func (pl *plan) addresses(action string) []string {
	var found []string
	for _, c := range pl.Changes {
		if slices.Contains(c.Change.Actions, action) {
			found = append(found, c.Address)
		}
	}
	return found
}

// harmless reports whether a plan needs no person: only an unseen state held it up, and it destroys nothing.
func (p *pass) harmless(n *node, o *object) bool {
	if n.Data.Manual || o.record.Data.Guard != unseenState {
		return false
	}
	pl := p.pendingPlan(o)
	return pl != nil && len(pl.addresses("delete")) == 0
}

// planMessage says what an approval would allow.
func (p *pass) planMessage(o *object, turnsOnDelete bool) string {
	const mostNamed = 3
	message := "awaits approval of its plan"
	if pl := p.pendingPlan(o); pl != nil && len(pl.Changes) > 0 {
		destroyed := pl.addresses("delete")
		message += fmt.Sprintf(" (%d to add, %d to change, %d to destroy", len(pl.addresses("create")), len(pl.addresses("update")), len(destroyed))
		if len(destroyed) > 0 {
			message += ": " + p.redact(strings.Join(destroyed[:min(len(destroyed), mostNamed)], ", "))
		}
		message += ")"
	}
	if guard := o.record.Data.Guard; guard != "" && (guard != unseenState || !p.byOrigin[o.record.Node].Data.Manual) {
		message += ", since " + guard
	}
	if turnsOnDelete {
		message += ", and of deletionPolicy: Delete"
	}
	return message
}
