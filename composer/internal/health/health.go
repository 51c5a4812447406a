// Package health says how an observed object of any kind is doing: by a
// catalog's CEL rule, or by kstatus. The rule for a particular kind is in its driver.
package health

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/purlin-dev/purlin/composer/resource"
)

// A State is an object's health. A later one is worse.
type State int

// The states.
const (
	Healthy State = iota
	// Working has no result yet. After a pass it is a routine check, and no news.
	Working
	// Unavailable is not serving. Before a pass it is just not there yet.
	Unavailable
	// Pending has a plan that waits for approval.
	Pending
	Failed
)

// A Verdict is a state and its explanation.
type Verdict struct {
	State  State
	Reason string
	// Message completes a sentence that starts with the node's id.
	Message string
	// Cause is the controller's own text. It may be long, and hold anything.
	Cause string
	// Remedy says what a person can do about it.
	Remedy string
	// Retrying says that the object failed and is trying again, and that its
	// status no longer says why.
	Retrying bool
	// Notable says that the claim's own message should repeat this one, although the node is healthy.
	Notable bool
	// Since is when the state began, if the object says.
	Since time.Time
}

// Deleted is the verdict on an object that is being deleted.
func Deleted(o resource.Object) Verdict {
	return Verdict{State: Unavailable, Reason: "Deleted", Message: "waits for its deleted " + o.Ref().String() + " to go, and will make it again"}
}

// Unreported is the verdict on an object whose controller has said nothing about its present spec.
func Unreported(o resource.Object) Verdict {
	return Verdict{State: Working, Reason: "Starting", Message: "waits for " + o.Ref().String()}
}

// HasStatus reports whether anything has been written to an object's status.
func HasStatus(o resource.Object) bool { return len(o.Map("status")) > 0 }

// ByKstatus applies the conventions that most kinds follow. Like kstatus it takes an object
// with no status for healthy, so the caller must know that its kind has none.
func ByKstatus(o resource.Object) Verdict {
	result, err := status.Compute(&unstructured.Unstructured{Object: withInts(map[string]any(o.Whole())).(map[string]any)})
	switch {
	case err != nil:
		return Verdict{State: Working, Reason: "Unhealthy", Message: "cannot read the status of " + o.Ref().String(), Cause: err.Error()}
	case !current(o, func(conditionType string) bool { return conditionType == "Ready" }):
		return Unreported(o)
	case result.Status == status.CurrentStatus:
		return Verdict{}
	case result.Status == status.FailedStatus:
		return Verdict{State: Failed, Reason: "Unhealthy", Message: "has a failed " + o.Ref().String(), Cause: result.Message}
	}
	return Verdict{State: Unavailable, Reason: "Starting", Message: "waits for " + o.Ref().String(), Cause: result.Message}
}

// current reports whether the object's status, as far as it says, describes its
// present spec. Controllers leave old stamps on conditions that have not changed, so
// only the conditions that are read must be current, or else any one that has a stamp.
func current(o resource.Object, reads func(conditionType string) bool) bool {
	stamped, fresh := false, false
	if o.Get("status", "observedGeneration") != nil {
		if fresh = o.Int("status", "observedGeneration") >= o.Generation(); !fresh {
			return false
		}
	}
	for _, c := range o.List("status", "conditions") {
		generation := c.Int("observedGeneration")
		if generation == 0 {
			continue
		}
		if generation < o.Generation() && reads(c.Text("type")) {
			return false
		}
		stamped, fresh = true, fresh || generation >= o.Generation()
	}
	return fresh || !stamped
}

// withInts returns a copy with whole numbers as int64, as Kubernetes' libraries
// and CEL expect. Protobuf carries every number as a float.
func withInts(v any) any {
	switch t := v.(type) {
	case float64:
		if n := int64(t); float64(n) == t {
			return n
		}
	case []any:
		out := make([]any, len(t))
		for i, item := range t {
			out[i] = withInts(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(t))
		for k, item := range t {
			out[k] = withInts(item)
		}
		return out
	}
	return v
}

// IsTrue reports whether a condition is there and true.
func IsTrue(condition resource.Object) bool { return condition.Text("status") == "True" }

// IsFalse reports whether a condition is there and false.
func IsFalse(condition resource.Object) bool { return condition.Text("status") == "False" }
