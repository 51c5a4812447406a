// Package health says how an observed object is doing. It knows each kind's
// status, and nothing of nodes, revisions or what happened before.
package health

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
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
	// Retrying says that the object failed and is trying again, and that its
	// status no longer says why.
	Retrying bool
	// Partial says that an Unavailable object has some of its pods, as it has
	// while it scales up.
	Partial bool
	// Since is when the state began, if the object says.
	Since time.Time
}

// The kinds that more than a health rule must know.
var (
	Terraform     = claim.ObjectRef{APIVersion: "infra.contrib.fluxcd.io/v1alpha2", Kind: "Terraform"}
	Kustomization = claim.ObjectRef{APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Kustomization"}
	Offloading    = claim.ObjectRef{APIVersion: "offloading.liqo.io/v1beta1", Kind: "NamespaceOffloading"}
	Deployment    = claim.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment"}
)

// Is reports whether r is of the kind.
func Is(kind, r claim.ObjectRef) bool { return kind.Kind == r.Kind && kind.APIVersion == r.APIVersion }

// Of applies the catalog's rule to an object, or else its kind's.
func Of(o resource.Object, rule *graph.Health) Verdict {
	if o.Terminating() {
		return Verdict{State: Unavailable, Reason: "Deleted", Message: "waits for its deleted " + o.Ref().String() + " to go, and will make it again"}
	}
	if rule != nil {
		return byRule(o, *rule)
	}
	r := o.Ref()
	group, _, _ := strings.Cut(r.APIVersion, "/")
	switch r.Kind + "." + group {
	case "Terraform.infra.contrib.fluxcd.io":
		return terraform(o)
	case "Kustomization.kustomize.toolkit.fluxcd.io":
		return kustomization(o)
	case "NamespaceOffloading.offloading.liqo.io":
		return offloading(o)
	case "Deployment.apps":
		return deployment(o)
	case "Job.batch":
		return job(o)
	case "HTTPRoute.gateway.networking.k8s.io":
		return route(o)
	case "Secret.v1", "ConfigMap.v1", "HorizontalPodAutoscaler.autoscaling":
		// The first two have no status. An autoscaler without metrics leaves the
		// pods running, and must not stop their release.
		return Verdict{}
	}
	return byKstatus(o)
}

func byKstatus(o resource.Object) Verdict {
	result, err := status.Compute(&unstructured.Unstructured{Object: withInts(map[string]any(o)).(map[string]any)})
	switch {
	case err != nil:
		return Verdict{State: Working, Reason: "Unhealthy", Message: "cannot read the status of " + o.Ref().String(), Cause: err.Error()}
	case result.Status == status.CurrentStatus:
		return Verdict{}
	case result.Status == status.FailedStatus:
		return Verdict{State: Failed, Reason: "Unhealthy", Message: "has a failed " + o.Ref().String(), Cause: result.Message}
	case !current(o):
		return Verdict{State: Working, Reason: "Starting", Message: "waits for " + o.Ref().String()}
	}
	return Verdict{State: Unavailable, Reason: "Starting", Message: "waits for " + o.Ref().String(), Cause: result.Message}
}

// current reports whether the object's status, if it says, describes its present spec.
func current(o resource.Object) bool {
	return o.Get("status", "observedGeneration") == nil || o.Int("status", "observedGeneration") >= o.Generation()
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

func isTrue(condition resource.Object) bool  { return condition.Text("status") == "True" }
func isFalse(condition resource.Object) bool { return condition.Text("status") == "False" }
