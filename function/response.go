package function

import (
	"fmt"
	"maps"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// conditionType carries the phase and the message. Crossplane keeps Ready for
// itself, and gives it no message.
const conditionType = "Released"

// writeResponse adds the composer's answer to what earlier steps of the pipeline want.
func writeResponse(req *fnv1.RunFunctionRequest, in composer.Request, out composer.Response) (*fnv1.RunFunctionResponse, error) {
	composite, err := desiredClaim(req.GetDesired().GetComposite(), out.Status)
	if err != nil {
		return nil, err
	}
	resources := make(map[string]*fnv1.Resource, len(out.Desired))
	maps.Copy(resources, req.GetDesired().GetResources())
	for key, o := range out.Desired {
		s, err := structpb.NewStruct(o)
		if err != nil {
			return nil, fmt.Errorf("cannot encode %s: %w", key, err)
		}
		// Crossplane emits an event for each unready resource on each reconcile,
		// so readiness is given once, on the claim.
		resources[key] = &fnv1.Resource{Resource: s, Ready: fnv1.Ready_READY_TRUE}
	}
	return &fnv1.RunFunctionResponse{
		Meta:         &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag(), Ttl: durationpb.New(out.TTL)},
		Desired:      &fnv1.State{Composite: composite, Resources: resources},
		Context:      req.GetContext(),
		Requirements: requirements(out.Queries),
		Conditions:   []*fnv1.Condition{condition(out.Status)},
		Results:      events(in.Claim, out.Status),
	}, nil
}

func desiredClaim(earlier *fnv1.Resource, status claim.Status) (*fnv1.Resource, error) {
	o := resource.Object(earlier.GetResource().AsMap())
	for field, v := range status.Object() {
		o.Set(v, "status", field)
	}
	s, err := structpb.NewStruct(o)
	if err != nil {
		return nil, fmt.Errorf("cannot encode status: %w", err)
	}
	// A ready claim is left to Crossplane, which also counts other steps' resources.
	r := &fnv1.Resource{Resource: s, ConnectionDetails: earlier.GetConnectionDetails(), Ready: earlier.GetReady()}
	if status.Phase != claim.Ready {
		r.Ready = fnv1.Ready_READY_FALSE
	}
	return r, nil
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
