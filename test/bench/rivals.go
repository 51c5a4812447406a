package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/bench/internal/workload"
)

const (
	functionCUE        = "function-cue"
	functionTemplating = "function-go-templating"
)

var (
	//go:embed scripts/claim.cue
	cueScript string
	//go:embed scripts/claim.yaml.tmpl
	templateScript string
)

// A rival is another function, with a script that does for the benchmark's claim what Purlin does.
type rival struct {
	name, address string
	input         map[string]any
}

func (b *bench) rivals() []rival {
	return slices.DeleteFunc([]rival{
		{functionCUE, b.cue, map[string]any{"apiVersion": "cue.fn.crossplane.io/v1beta1", "kind": "CueInput", "source": "Inline", "script": cueScript}},
		{functionTemplating, b.templating, map[string]any{
			"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate", "source": "Inline", "inline": map[string]any{"template": templateScript},
		}},
	}, func(r rival) bool { return r.address == "" })
}

// request returns the recorded request as this function would get it: without Purlin's annotations and status, under
// the script's keys, and with the outputs in the context, where an earlier step, which is not counted, would put them.
func (r rival) request(recorded *fnv1.RunFunctionRequest) *fnv1.RunFunctionRequest {
	composite := resource.Object(recorded.GetObserved().GetComposite().GetResource().AsMap())
	delete(composite.Map("status"), "nodes")
	observed := &fnv1.State{Composite: &fnv1.Resource{Resource: workload.Struct(composite)}, Resources: map[string]*fnv1.Resource{}}
	for _, live := range recorded.GetObserved().GetResources() {
		if o := withoutBookkeeping(live); !isPin(o) {
			observed.Resources[scriptKey(o)] = &fnv1.Resource{Resource: workload.Struct(o)}
		}
	}
	outputs := map[string]any{}
	for _, found := range recorded.GetRequiredResources() {
		for _, item := range found.GetItems() {
			if o := resource.Object(item.GetResource().AsMap()); o.Ref().Kind == "Secret" {
				outputs[o.Label(claim.LabelNode)] = o["data"]
			}
		}
	}
	return &fnv1.RunFunctionRequest{
		Meta: recorded.GetMeta(), Observed: observed, Desired: &fnv1.State{},
		Input: workload.Struct(r.input), Context: workload.Struct(map[string]any{"outputs": outputs}),
	}
}

func withoutBookkeeping(r *fnv1.Resource) resource.Object {
	o := resource.Object(r.GetResource().AsMap())
	annotations := o.Map("metadata", "annotations")
	if maps.DeleteFunc(annotations, func(key string, _ any) bool { return strings.HasPrefix(key, claim.Group) }); len(annotations) == 0 {
		delete(o.Map("metadata"), "annotations")
	}
	return o
}

// isPin reports whether an object is a pinned source or its Usage. Only Purlin makes those.
func isPin(o resource.Object) bool {
	return o.Text("kind") == graph.OCIRepository || o.Text("spec", "of", "kind") == graph.OCIRepository
}

var hash = regexp.MustCompile(`-[0-9a-f]{8,10}\b`)

func scriptKey(o resource.Object) string {
	if o.Ref().Kind == "Usage" {
		return "Usage/" + hash.ReplaceAllString(o.Text("spec", "of", "resourceRef", "name"), "")
	}
	return o.Ref().Kind + "/" + o.Label(claim.LabelNode)
}

// comparableObjects returns a response's objects as text, without the hashes in names, which each function makes its own way.
func comparableObjects(rsp *fnv1.RunFunctionResponse) map[string]string {
	objects := map[string]string{}
	for _, r := range rsp.GetDesired().GetResources() {
		o := withoutBookkeeping(r)
		if isPin(o) {
			continue
		}
		delete(o.Map("spec", "sourceRef"), "name")
		text, _ := json.Marshal(o) // It came from protobuf.
		objects[scriptKey(o)] = hash.ReplaceAllString(string(text), "")
	}
	return objects
}

// checkRival fails unless a script has Purlin's gate, and returns a note if its objects are not Purlin's.
func checkRival(ctx context.Context, s *server, req *fnv1.RunFunctionRequest, call workload.Call) (note string, err error) {
	rsp, err := s.call(ctx, marshal(req))
	if err != nil {
		return "", err
	}
	want, got := comparableObjects(call.Response), comparableObjects(rsp)
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if note == "" && got[key] != want[key] {
			note = "DIFFERS from Purlin in " + key + "; fix test/bench/scripts. It has `" + got[key] + "`, and Purlin `" + want[key] + "`"
		}
	}
	if call.Buckets != workload.Sizes[0] {
		return note, nil
	}
	for _, versioning := range []bool{true, false} { // To turn it off is a change that has not applied.
		edited := withClaim(withImage(req), func(o resource.Object) { o.Set(versioning, "spec", "infra", "b000", "bucket", "versioning") })
		if rsp, err = s.call(ctx, marshal(edited)); err != nil {
			return "", err
		}
		app := comparableObjects(rsp)["Deployment/app"]
		if app == "" || strings.Contains(app, markImage) != versioning {
			return "", errors.New("its script does not hold the app exactly while a bucket changes")
		}
	}
	return note, nil
}
