package release

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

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

// unzip decodes the gzipped JSON at a key of a Secret.
func unzip(secret resource.Object, key string, into any) bool {
	const limit = 16 << 20
	zipped, _ := secret.SecretValue(key)
	r, err := gzip.NewReader(strings.NewReader(zipped))
	return err == nil && json.NewDecoder(io.LimitReader(r, limit)).Decode(into) == nil
}

// planMessage says what an approval would allow.
func (p *pass) planMessage(o *object, guard string, turnsOnDelete bool) string {
	message := "awaits approval of its plan" + p.planSummary(o)
	if guard != "" {
		message += ", since " + guard
	}
	if turnsOnDelete {
		message += ", and of deletionPolicy: Delete"
	}
	return message
}

// planSummary counts a pending plan's changes, and names what it destroys.
func (p *pass) planSummary(o *object) string {
	const mostNamed = 3
	secret, _ := p.get(secretRef("tfplan-default-" + o.ref.Name + ".json"))
	var plan struct {
		Changes []struct {
			Address string
			Change  struct{ Actions []string }
		} `json:"resource_changes"`
	}
	if secret.Annotation("savedPlan") != health.PendingPlan(o.live) || !unzip(secret, "tfplan", &plan) {
		return ""
	}
	count := map[string]int{}
	var destroyed []string
	for _, c := range plan.Changes {
		for _, action := range c.Change.Actions {
			count[action]++
		}
		if slices.Contains(c.Change.Actions, "delete") && len(destroyed) < mostNamed {
			destroyed = append(destroyed, c.Address)
		}
	}
	summary := fmt.Sprintf("%d to add, %d to change, %d to destroy", count["create"], count["update"], count["delete"])
	if len(destroyed) > 0 {
		summary += ": " + p.redact(strings.Join(destroyed, ", "))
	}
	return " (" + summary + ")"
}
