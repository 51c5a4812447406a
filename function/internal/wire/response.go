package wire

import (
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/resource"
)

// A Response is a RunFunctionResponse whose bulk is still in maps.
type Response struct {
	// Claim is the body of the desired composite resource.
	Claim resource.Object
	// Objects join the desired resources, marked ready. Crossplane emits an event
	// for each unready resource on each reconcile, so readiness is given once, on the claim.
	Objects map[string]resource.Object
	// Rest is everything else. It has a desired composite resource, with no body.
	Rest *fnv1.RunFunctionResponse
}

// Message writes the response the plain way.
func (r *Response) Message() (*fnv1.RunFunctionResponse, error) {
	m := proto.CloneOf(r.Rest)
	var err error
	if m.Desired.Composite.Resource, err = structpb.NewStruct(r.Claim); err != nil {
		return nil, fmt.Errorf("cannot encode status: %w", err)
	}
	if m.Desired.Resources == nil {
		m.Desired.Resources = make(map[string]*fnv1.Resource, len(r.Objects))
	}
	for key, o := range r.Objects {
		s, err := structpb.NewStruct(o.Whole())
		if err != nil {
			return nil, fmt.Errorf("cannot encode %s: %w", key, err)
		}
		m.Desired.Resources[key] = &fnv1.Resource{Resource: s, Ready: fnv1.Ready_READY_TRUE}
	}
	return m, nil
}
