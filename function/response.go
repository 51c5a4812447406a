package function

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/function/internal/wire"
)

// conditionType carries the phase and the message. Crossplane keeps Ready for
// itself, and gives it no message.
const conditionType = "Released"

// respond adds the composer's answer to what earlier steps of the pipeline want. answered says that every query has an answer.
func respond(req *wire.Request, out composer.Response, answered bool) *wire.Response {
	earlier := req.Desired.GetComposite()
	desired := resource.Object(earlier.GetResource().AsMap())
	for field, v := range out.Status.Object() {
		desired.Set(v, "status", field)
	}
	// A ready claim is left to Crossplane, which also counts other steps' resources.
	composite := &fnv1.Resource{ConnectionDetails: earlier.GetConnectionDetails(), Ready: earlier.GetReady()}
	if out.Status.Phase != claim.Ready {
		composite.Ready = fnv1.Ready_READY_FALSE
	}
	return &wire.Response{Claim: desired, Objects: out.Desired, Rest: &fnv1.RunFunctionResponse{
		Meta:         &fnv1.ResponseMeta{Tag: req.Tag, Ttl: durationpb.New(out.TTL)},
		Desired:      &fnv1.State{Composite: composite, Resources: req.Desired.GetResources()},
		Context:      passOn(req.Context, answered),
		Requirements: requirements(out.Queries),
		Conditions:   []*fnv1.Condition{condition(out.Status)},
		Results:      events(req.Claim, out.Status),
	}}
}

func requirements(queries map[string]resource.Query) *fnv1.Requirements {
	if len(queries) == 0 {
		return nil
	}
	r := &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{}, Schemas: map[string]*fnv1.SchemaSelector{}}
	for key, q := range queries {
		if q.Schema {
			r.Schemas[key] = &fnv1.SchemaSelector{ApiVersion: q.APIVersion, Kind: q.Kind}
			continue
		}
		s := &fnv1.ResourceSelector{ApiVersion: q.APIVersion, Kind: q.Kind}
		if q.Namespace != "" {
			s.Namespace = proto.String(q.Namespace)
		}
		if q.Name != "" {
			s.Match = &fnv1.ResourceSelector_MatchName{MatchName: q.Name}
		} else {
			s.Match = &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: q.Labels}}
		}
		r.Resources[key] = s
	}
	return r
}

func condition(status claim.Status) *fnv1.Condition {
	c := &fnv1.Condition{Type: conditionType, Status: fnv1.Status_STATUS_CONDITION_FALSE, Reason: string(status.Phase), Message: &status.Message}
	if status.Phase == claim.Ready {
		c.Status = fnv1.Status_STATUS_CONDITION_TRUE
	}
	return c
}

// events reports a change of phase, and a new message in any phase but Progressing.
func events(observed resource.Object, status claim.Status) []*fnv1.Result {
	samePhase := observed.Text("status", "phase") == string(status.Phase)
	if samePhase && (status.Phase == claim.Progressing || observed.Text("status", "message") == status.Message) {
		return nil
	}
	r := &fnv1.Result{Severity: fnv1.Severity_SEVERITY_NORMAL, Reason: proto.String(string(status.Phase)), Message: status.Message}
	if status.Phase == claim.Failed || status.Phase == claim.Degraded || status.Phase == claim.Invalid {
		r.Severity = fnv1.Severity_SEVERITY_WARNING
	}
	return []*fnv1.Result{r}
}
