package function

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/resource"
)

// readRequest returns what the composer needs of a request, apart from the graph and the time.
func readRequest(req *fnv1.RunFunctionRequest) composer.Request {
	in := composer.Request{
		Claim:    req.GetObserved().GetComposite().GetResource().AsMap(),
		Observed: make(map[string]resource.Object, len(req.GetObserved().GetResources())),
		Answers:  make(resource.Answers, len(req.GetRequiredResources())),
	}
	for key, r := range req.GetObserved().GetResources() {
		in.Observed[key] = r.GetResource().AsMap()
	}
	for key, found := range req.GetRequiredResources() {
		in.Answers[key] = nil
		for _, r := range found.GetItems() {
			in.Answers[key] = append(in.Answers[key], r.GetResource().AsMap())
		}
	}
	for key, s := range req.GetRequiredSchemas() {
		if in.Answers[key] = nil; len(s.GetOpenapiV3().GetFields()) > 0 {
			in.Answers[key] = []resource.Object{{}}
		}
	}
	return in
}
