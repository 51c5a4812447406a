package main

import (
	"context"
	"fmt"
	"log"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/bench/internal/workload"
	"github.com/purlin-dev/purlin/test/controlplane"
)

// record saves, for each size of claim, a request that Crossplane sends once it has settled.
func (f *fleet) record(ctx context.Context) error {
	plane := f.plane
	if err := f.addNamespace(ctx, workload.Namespace); err != nil {
		return err
	}
	for _, buckets := range workload.Sizes {
		name, start := workload.Name(buckets), time.Now()
		if err := plane.Apply(ctx, workload.Namespace, workload.Claim(workload.Namespace, name, workload.Image, buckets, true)); err != nil {
			return err
		}
		var last controlplane.Call
		if err := wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
			_, last = plane.Function.Calls(workload.Namespace, name)
			return settled(last.Request, last.Response), nil
		}); err != nil {
			return fmt.Errorf("%s did not settle (%v): %w", name, last.Response.GetConditions(), err)
		}
		if err := workload.Save(buckets, last.Request); err != nil {
			return err
		}
		log.Printf("recorded %s, which settled in %v", name, time.Since(start).Round(time.Second))
	}
	return nil
}

// settled reports whether the call finds the claim ready, and all that it wants exists. It does not wait for the
// status: on a slow machine, Crossplane runs out of time for the largest claim before it writes that.
func settled(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) bool {
	for key := range rsp.GetDesired().GetResources() {
		o := resource.Object(req.GetObserved().GetResources()[key].GetResource().AsMap())
		if len(o) == 0 || o.Ref().Kind == "Usage" && o.Condition("Ready") == nil {
			return false
		}
	}
	return claim.StatusOf(rsp.GetDesired().GetComposite().GetResource().AsMap()).Phase == claim.Ready &&
		len(req.GetRequiredResources()) == len(rsp.GetRequirements().GetResources())
}
