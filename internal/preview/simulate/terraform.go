package simulate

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

// A Module is a Terraform object at one revision of its source.
type Module struct {
	Object resource.Object
	Source string
}

// A state is what a module has made.
type state struct {
	Module
	// inputs describes the module and its variables at the last apply.
	inputs string
	// serial changes with every write, and so makes the plans before it stale.
	serial int
	drift  drift
}

// A run is one pass of tofu-controller. It works on the object as it was at the start.
type run struct {
	object resource.Object
	step   func(c *Cluster, r *run, status resource.Object) resource.Object
	source string
	// plan is the one that is stored.
	plan *plan
	// due asks for another pass, as the interval does.
	due bool
}

// Check makes a Terraform object run its periodic check at the next ticks.
func (c *Cluster) Check(name string) {
	if r := c.runs[id{terraformKind, name}]; r != nil {
		r.due = true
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
	source := c.SourceOf(o)
	if source == "" { // Not even a deletion gets past this.
		return c.awaitSource(o, status)
	}
	changed := r == nil || r.object.Generation() != o.Generation() || r.source != source || o.Condition("Ready").Text("reason") == artifactFailed
	pending, auto := status.Text("plan", "pending") != "", o.Text("spec", "approvePlan") == "auto"
	if !changed && pending && !auto && !o.Terminating() {
		return c.endPause(o, status)
	}
	retries := status.Int("reconciliationFailures") > 0 && o.Condition("Ready").Text("reason") != "DriftDetected" && !c.fails(o) && !fused(o)
	if !changed && !r.due && !retries {
		return nil
	}
	last, doing := r, "Terraform Planning"
	r = &run{object: o, source: source, step: (*Cluster).plan}
	c.runs[key] = r
	switch {
	case o.Terminating():
		r.step = (*Cluster).destroy
	case o.Text("spec", "approvePlan") == "disable":
		r.step = (*Cluster).detectDrift
	case pending && auto && last != nil && last.plan != nil:
		r.step, r.plan, doing = (*Cluster).applyPlan, last.plan, "Applying"
	default:
		status = With(status, nil, "plan", "pending")
	}
	if changed {
		status = With(status, nil, "reconciliationFailures")
	}
	return c.set(status, r, "Ready", "Unknown", "Progressing", doing)
}

const fuseFile = "purlin_fuse.tf.json"

// fused reports whether an object has a webhook or a file that fails a new plan.
func fused(o resource.Object) bool { return o.Get("spec", "webhooks") != nil || fuseSecret(o) != "" }

// fuseSecret names the Secret that has the fuse, if that is a file. Only such a fuse lets a destroy through.
func fuseSecret(o resource.Object) string {
	for _, file := range o.List("spec", "fileMappings") {
		if file.Text("path") == fuseFile {
			return file.Text("secretRef", "name")
		}
	}
	return ""
}

// endPause makes the last apply long ago, unless the next would fare no better. The clock
// stands still here, and the composer leaves a pause between one apply and the next.
func (c *Cluster) endPause(o, status resource.Object) resource.Object {
	apply := o.Condition("Apply")
	if apply == nil || c.fails(o) || c.Restless {
		return nil
	}
	conditions := slices.Clone(status["conditions"].([]any))
	for i, condition := range conditions {
		if condition.(map[string]any)["type"] == "Apply" {
			conditions[i] = map[string]any(With(apply, "2000-01-01T00:00:00Z", "lastTransitionTime"))
		}
	}
	return With(status, conditions, "conditions")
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
	return s != nil && s.inputs == inputs && s.drift == noDrift && !c.Restless
}

func (c *Cluster) detectDrift(r *run, status resource.Object) resource.Object {
	if key := stateKey(r.object); c.states[key] == nil {
		inputs, _ := c.inputs(r)
		c.states[key] = &state{Module: Module{r.object, r.source}, inputs: inputs} // What is observed is taken to exist.
	}
	if c.upToDate(r) {
		return c.writeOutputs(r, status)
	}
	return c.finish(status, r, "False", "DriftDetected", "Plan: 0 to add, 1 to change, 0 to destroy.")
}

func (c *Cluster) saveState(o resource.Object, text string) {
	suffix := o.Text("spec", "backendConfig", "secretSuffix")
	if suffix == "" {
		return
	}
	c.Put(With(zippedSecret("tfstate-default-"+suffix, "tfstate", text), "true", "metadata", "labels", "tfstate"))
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
		value := c.output(c.states[stateKey(r.object)].Object, claim.SecretKey{Name: spec.Text("name"), Key: name})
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
			if sensitive { // Or it would be the same as the entry of a plain map.
				fields[declared.Field] = "simulated/" + at.Key + "/" + declared.Field
			}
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
		if fused(o) && c.Get("Secret", fuseSecret(o)) == nil {
			return c.blowFuse(r, status)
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
