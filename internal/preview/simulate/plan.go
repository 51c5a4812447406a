package simulate

import (
	"encoding/json"
	"strings"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

// A drift is what has happened to a module's resource behind its back. A later one is worse.
type drift int

const (
	noDrift drift = iota
	needsUpdating
	needsReplacing
	lost
	forgotten
)

// Drift changes what a Terraform object made, in a way that an update corrects.
func (c *Cluster) Drift(name string) { c.drift(name, needsUpdating) }

// DriftToReplace changes what a Terraform object made, in a way that only a replacement corrects.
func (c *Cluster) DriftToReplace(name string) { c.drift(name, needsReplacing) }

// LoseResource deletes what a Terraform object made, and leaves it in the state.
func (c *Cluster) LoseResource(name string) { c.drift(name, lost) }

// LoseState leaves what a Terraform object made, and takes it out of the state.
func (c *Cluster) LoseState(name string) { c.drift(name, forgotten) }

func (c *Cluster) drift(name string, d drift) {
	if s := c.states[stateKey(c.Get(terraformKind, name))]; s != nil {
		s.drift = max(s.drift, d)
	}
}

// WriteState writes a Terraform object's state, as a run by hand does. Its pending plan is then stale.
func (c *Cluster) WriteState(name string) {
	if s := c.states[stateKey(c.Get(terraformKind, name))]; s != nil {
		s.serial++
	}
}

// A plan is a stored one. Applying it does what it says, whatever has changed since.
type plan struct {
	// result is the state that it leads to, and from the one that it was made from.
	result, from state
	secretUID    string
	replaces     bool
}

func (c *Cluster) plan(r *run, status resource.Object) resource.Object {
	inputs, ok := c.inputs(r)
	if !ok {
		return c.finish(status, r, "False", "VarsGenerationFailed", "an input Secret is missing")
	}
	if fused(r.object) {
		return c.blowFuse(r, status)
	}
	r.plan = &plan{result: state{Module: Module{r.object, r.source}, inputs: inputs}}
	s := c.states[stateKey(r.object)]
	if s != nil {
		r.plan.from = *s
		r.plan.replaces = s.drift == needsReplacing || s.inputs != inputs && c.Replaces != nil && c.Replaces(s.Module, r.plan.result.Module)
	}
	// A plan's id depends on nothing but the source.
	planID := "plan-" + r.source
	c.savePlan(r, planID)
	status["lastPlannedGeneration"], status["lastPlannedRevision"], status["lastPlanAt"] = float64(r.object.Generation()), r.source, c.timestamp()
	switch {
	case c.upToDate(r):
		r.step = (*Cluster).writeOutputs
		return c.finish(status, r, "True", "TerraformPlannedNoChanges", "")
	case r.object.Text("spec", "approvePlan") == "auto":
		r.step = (*Cluster).applyPlan
	case s != nil:
		r.step = (*Cluster).writeOutputs // The old outputs, which make it Ready with a plan pending.
	}
	return c.finish(With(status, planID, "plan", "pending"), r, "Unknown", "TerraformPlannedWithChanges", "")
}

func (c *Cluster) blowFuse(r *run, status resource.Object) resource.Object {
	if fuseSecret(r.object) != "" {
		return c.finish(status, r, "False", "TFExecPlanFailed", "Error: Resource precondition failed")
	}
	return c.finish(status, r, "False", "PostPlanningWebhookFailed", "failed to prepare webhook payload: unknown payload type")
}

// savePlan stores a plan that lists only what loses data. What else a module would do, the simulator cannot know.
func (c *Cluster) savePlan(r *run, planID string) {
	type object = map[string]any
	act := func(actions ...string) []object {
		return []object{{
			"address": "simulated_resource.this", "type": "simulated_resource", "mode": "managed",
			"change": object{"actions": actions, "replace_paths": [][]string{{"name"}}},
		}}
	}
	outputs := object{}
	for _, name := range c.SensitiveOutputs {
		outputs[name] = object{"actions": []string{"no-op"}, "after_sensitive": true}
	}
	content := object{"format_version": "1.2", "output_changes": outputs}
	switch {
	case r.plan.from.drift == lost:
		content["resource_drift"], content["resource_changes"] = act("delete"), act("create")
	case r.plan.from.drift == forgotten:
		content["resource_changes"] = act("create")
	case r.plan.replaces:
		content["resource_changes"] = act("delete", "create")
	case !c.upToDate(r):
		outputs["simulated"] = object{"actions": []string{"update"}}
	}
	text, _ := json.Marshal(content) // It is plain data.
	secret := With(zippedSecret(tfplan.SecretName(r.object), "tfplan", string(text)), planID, "metadata", "annotations", "savedPlan")
	r.plan.secretUID = c.Put(With(secret, []any{controlledBy(r.object)}, "metadata", "ownerReferences")).UID()
}

func (c *Cluster) applyPlan(r *run, status resource.Object) resource.Object {
	status = With(status, nil, "plan", "pending")
	fail := func(message string) resource.Object {
		return c.finish(c.set(status, r, "Apply", "False", "TerraformAppliedFail", message), r, "False", "TFExecApplyFailed", message)
	}
	key, p := stateKey(r.object), r.plan
	var now state
	if s := c.states[key]; s != nil {
		now = *s
	}
	if now.serial != p.from.serial {
		return fail("Error: Saved plan is stale")
	}
	if c.fails(r.object) {
		// Real errors quote their inputs, sensitive or not.
		message, inputs, source := "Error: "+simulatedFailure, p.result.inputs, p.result.Source
		if len(p.result.Object.List("spec", "varsFrom")) > 0 {
			message += " with" + inputs[strings.LastIndex(inputs, source+" ")+len(source):]
		}
		return fail(message)
	}
	next := p.result
	if next.serial = now.serial + 1; now.drift > p.from.drift {
		next.drift = now.drift // It came after the plan.
	}
	c.states[key] = &next
	c.saveState(r.object, `{"resources":[{}]}`)
	c.Log = append(c.Log, Event{Action: Applied, Object: r.object, Plan: p.secretUID, LostData: p.replaces || p.from.drift >= lost})
	r.step = (*Cluster).writeOutputs
	return c.finish(c.set(status, r, "Apply", "True", "TerraformAppliedSucceed", ""), r, "Unknown", "TerraformAppliedSucceed", "")
}
