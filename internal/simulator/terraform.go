package simulator

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

const terraformKind = "Terraform"

// A state is what a module has made.
type state struct {
	// inputs describes the module and its variables at the last apply.
	inputs  string
	object  resource.Object
	drifted bool
}

// A run is one pass of tofu-controller. It works on the object as it was at the start.
type run struct {
	object resource.Object
	step   func(c *Cluster, r *run, status resource.Object) resource.Object
	source string
	// due asks for another pass, as the interval does.
	due bool
}

// Check makes a Terraform object run its periodic check at the next ticks.
func (c *Cluster) Check(name string) {
	if r := c.runs[id{terraformKind, name}]; r != nil {
		r.due = true
	}
}

// Drift changes what a Terraform object made, behind its back.
func (c *Cluster) Drift(name string) {
	if s := c.states[stateKey(c.Get(terraformKind, name))]; s != nil {
		s.drifted = true
	}
}

func stateKey(o resource.Object) string {
	return cmp.Or(o.Text("spec", "backendConfig", "secretSuffix"), o.Text("spec", "backendConfig", "customConfiguration"))
}

// terraform goes through the states of tofu-controller's recorded traces, one each tick.
func (c *Cluster) terraform(o resource.Object) resource.Object {
	key := idOf(o.Ref())
	status := With(o.Map("status"), cmp.Or(o.Get("status", "observedGeneration"), any(float64(-1))), "observedGeneration")
	r := c.runs[key]
	if r != nil && r.step != nil {
		step := r.step
		r.step = nil
		return step(c, r, status)
	}
	changed := r == nil || r.object.Generation() != o.Generation() || r.source != c.Source
	retries := status.Int("reconciliationFailures") > 0 && o.Condition("Ready").Text("reason") != "DriftDetected" && !c.fails(o)
	waits := !o.Terminating() && status.Text("plan", "pending") != "" && o.Text("spec", "approvePlan") == ""
	if !changed && (waits || !r.due && !retries) {
		return nil
	}
	r = &run{object: o, source: c.Source, step: (*Cluster).plan}
	c.runs[key] = r
	switch {
	case o.Terminating():
		r.step = (*Cluster).destroy
	case !changed && status.Text("lastPlannedRevision") == c.Source || o.Text("spec", "approvePlan") == "disable":
		r.step = (*Cluster).detectDrift
	}
	if changed {
		status = With(status, nil, "reconciliationFailures")
	}
	return c.set(status, r, "Ready", "Unknown", "Progressing", "")
}

// set writes a condition. Like the real controller, it stamps it with the
// object's newest generation, and not the one that it worked on.
func (c *Cluster) set(status resource.Object, r *run, conditionType, value, reason, message string) resource.Object {
	next := condition(c.objects[idOf(r.object.Ref())], conditionType, value, reason, message)
	next["lastTransitionTime"] = c.timestamp()
	conditions, _ := status["conditions"].([]any)
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(old any) bool { return old.(map[string]any)["type"] == conditionType })
	return With(status, append(conditions, next), "conditions")
}

func (c *Cluster) finish(status resource.Object, r *run, value, reason, message string) resource.Object {
	status = c.set(status, r, "Ready", value, reason, message)
	status["observedGeneration"], status["lastAttemptedRevision"] = float64(r.object.Generation()), r.source
	if value == "False" {
		status["reconciliationFailures"] = float64(status.Int("reconciliationFailures") + 1)
	}
	return status
}

// inputs describes what a run would apply. It is false if a Secret is missing.
func (c *Cluster) inputs(r *run) (string, bool) {
	text := fmt.Sprint(r.object.Get("spec", "path"), r.object.Get("spec", "vars"), r.source)
	for _, from := range r.object.List("spec", "varsFrom") {
		secret := c.Get("Secret", from.Text("name"))
		if secret == nil {
			return "", false
		}
		for _, key := range slices.Sorted(maps.Keys(secret.Map("data"))) {
			value, _ := secret.SecretValue(key)
			text += " " + key + "=" + value
		}
	}
	return text, true
}

func (c *Cluster) upToDate(r *run) bool {
	inputs, _ := c.inputs(r)
	s := c.states[stateKey(r.object)]
	return s != nil && s.inputs == inputs && !s.drifted
}

func (c *Cluster) detectDrift(r *run, status resource.Object) resource.Object {
	if key := stateKey(r.object); c.states[key] == nil && r.object.Text("spec", "approvePlan") == "disable" {
		inputs, _ := c.inputs(r)
		c.states[key] = &state{inputs: inputs, object: r.object} // What is observed is taken to exist.
	}
	if c.upToDate(r) {
		return c.writeOutputs(r, status)
	}
	const drift = "Plan: 0 to add, 1 to change, 0 to destroy."
	if r.object.Text("spec", "approvePlan") != "auto" {
		return c.finish(status, r, "False", "DriftDetected", drift)
	}
	r.step = (*Cluster).plan
	return c.set(status, r, "Ready", "False", "DriftDetected", drift)
}

func (c *Cluster) plan(r *run, status resource.Object) resource.Object {
	if _, ok := c.inputs(r); !ok {
		return c.finish(status, r, "False", "VarsGenerationFailed", "an input Secret is missing")
	}
	status = With(status, nil, "plan", "pending")
	status["lastPlannedGeneration"], status["lastPlannedRevision"] = float64(r.object.Generation()), r.source
	if c.upToDate(r) {
		r.step = (*Cluster).writeOutputs
		return c.finish(status, r, "True", "TerraformPlannedNoChanges", "")
	}
	// A plan's id depends on nothing but the source.
	planID := "plan-" + r.source
	c.savePlan(r.object, planID)
	if approved := r.object.Text("spec", "approvePlan"); approved == "auto" || approved == planID {
		r.step = (*Cluster).applyPlan
	} else if c.states[stateKey(r.object)] != nil {
		r.step = (*Cluster).writeOutputs // The old outputs, which make it Ready with a plan pending.
	}
	return c.finish(With(status, planID, "plan", "pending"), r, "Unknown", "TerraformPlannedWithChanges", "")
}

func (c *Cluster) applyPlan(r *run, status resource.Object) resource.Object {
	status = With(status, nil, "plan", "pending")
	inputs, _ := c.inputs(r)
	if c.fails(r.object) {
		// Real errors quote their inputs, sensitive or not.
		message := "Error: " + simulatedFailure
		if len(r.object.List("spec", "varsFrom")) > 0 {
			message += " with" + inputs[strings.LastIndex(inputs, r.source+" ")+len(r.source):]
		}
		return c.finish(c.set(status, r, "Apply", "False", "TerraformAppliedFail", message), r, "False", "TFExecApplyFailed", message)
	}
	c.states[stateKey(r.object)] = &state{inputs: inputs, object: r.object}
	c.saveState(r.object, `{"resources":[{}]}`)
	c.Log = append(c.Log, Event{Action: Applied, Object: r.object})
	r.step = (*Cluster).writeOutputs
	return c.finish(c.set(status, r, "Apply", "True", "TerraformAppliedSucceed", ""), r, "Unknown", "TerraformAppliedSucceed", "")
}

func (c *Cluster) saveState(o resource.Object, text string) {
	suffix := o.Text("spec", "backendConfig", "secretSuffix")
	if suffix == "" {
		return
	}
	c.Put(With(zippedSecret("tfstate-default-"+suffix, "tfstate", text), "true", "metadata", "labels", "tfstate"))
}

// savePlan stores a plan that lists nothing if it is the first on its state.
// What any other would do, the simulator cannot know, so that one cannot be read.
func (c *Cluster) savePlan(o resource.Object, planID string) {
	name := "tfplan-default-" + o.Ref().Name + ".json"
	if delete(c.objects, id{"Secret", name}); c.states[stateKey(o)] == nil && o.Text("spec", "approvePlan") == "" {
		secret := With(zippedSecret(name, "tfplan", "{}"), planID, "metadata", "annotations", "savedPlan")
		c.Put(With(secret, []any{controlledBy(o)}, "metadata", "ownerReferences"))
	}
}

// zippers is a pool, since a gzip writer takes a megabyte to make.
var zippers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func zippedSecret(name, key, text string) resource.Object {
	var zipped bytes.Buffer
	w := zippers.Get().(*gzip.Writer)
	defer zippers.Put(w)
	w.Reset(&zipped)
	_, _ = w.Write([]byte(text)) // A buffer takes any write.
	_ = w.Close()
	return With(newObject("v1", "Secret", name), base64.StdEncoding.EncodeToString(zipped.Bytes()), "data", key)
}

func (c *Cluster) writeOutputs(r *run, status resource.Object) resource.Object {
	status = With(status, nil, "reconciliationFailures")
	spec := r.object.Map("spec", "writeOutputsToSecret")
	if spec == nil {
		return c.finish(status, r, "True", "TerraformAppliedSucceed", "")
	}
	secret := c.Get("Secret", spec.Text("name"))
	if secret == nil {
		secret = With(newObject("v1", "Secret", spec.Text("name")), spec["labels"], "metadata", "labels")
		secret.Set([]any{controlledBy(r.object)}, "metadata", "ownerReferences")
	}
	data := map[string]any{}
	names, _ := spec["outputs"].([]any)
	for _, mapping := range names {
		name, _, _ := strings.Cut(fmt.Sprint(mapping), ":")
		value := c.output(c.states[stateKey(r.object)].object, claim.SecretKey{Name: spec.Text("name"), Key: name})
		text, isText := value.(string)
		if !isText {
			encoded, _ := json.MarshalIndent(value, "", "  ") // It is plain data.
			text, data[name+"__type"] = string(encoded), ""
		}
		data[name] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	c.Put(With(secret, data, "data"))
	return c.finish(status, r, "True", "TerraformOutputsWritten", "")
}

func (c *Cluster) output(applied resource.Object, at claim.SecretKey) any {
	fields, sensitive := map[string]any{}, false
	for _, declared := range c.outputs[at] {
		if sensitive = declared.Sensitive; declared.Field != "" {
			fields[declared.Field] = "simulated-" + declared.Field
		}
	}
	switch {
	case len(fields) > 0:
		return fields
	case c.Output != nil:
		return c.Output(applied, at.Key, sensitive)
	case sensitive: // Like a real password, it is not the same once it is escaped.
		return "simulated/" + applied.Ref().Name + "/" + at.Key
	}
	return "simulated-" + applied.Ref().Name + "-" + at.Key
}

func (c *Cluster) destroy(r *run, status resource.Object) resource.Object {
	o := r.object
	if key := stateKey(o); o.Get("spec", "destroyResourcesOnDeletion") == true && c.states[key] != nil {
		if _, ok := c.inputs(r); !ok {
			return c.finish(status, r, "False", "VarsGenerationFailed", "an input Secret is missing")
		}
		if c.fails(o) {
			return c.finish(status, r, "False", "TFExecApplyFailed", "Error: "+simulatedFailure)
		}
		delete(c.states, key)
		c.saveState(o, `{"resources":[]}`)
		c.Log = append(c.Log, Event{Action: Destroyed, Object: o})
	}
	delete(c.objects, id{"Secret", o.Text("spec", "writeOutputsToSecret", "name")})
	c.remove(c.objects[idOf(o.Ref())])
	return nil
}
