package workload

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/function"
	"github.com/purlin-dev/purlin/test/tools"
)

//go:embed recordings
var recordings embed.FS

func fileOf(buckets int) string { return fmt.Sprintf("recordings/%d.json.gz", buckets) }

// Save writes a recording into the checkout.
func Save(buckets int, req *fnv1.RunFunctionRequest) error {
	text, err := protojson.Marshal(req)
	if err != nil {
		return err
	}
	var compact, zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestCompression) // The level is valid.
	if err := json.Compact(&compact, text); err != nil {
		return err
	}
	_, err = compact.WriteTo(w)
	if err := errors.Join(err, w.Close()); err != nil {
		return fmt.Errorf("cannot compress the recording: %w", err)
	}
	return os.WriteFile(filepath.Join(tools.Root(), "test/bench/internal/workload", fileOf(buckets)), zipped.Bytes(), 0o644)
}

// A Call is the reconcile of a settled claim.
type Call struct {
	Buckets int
	// Grown says that there is no recording of this size, and that a smaller one's objects were multiplied.
	Grown    bool
	Request  *fnv1.RunFunctionRequest
	Response *fnv1.RunFunctionResponse
}

var purlin = function.New(slog.Default())

// Load returns the recorded call of a size. If the composer no longer finds it settled, the rollout is replayed onto
// the recorded objects, so a recording outlasts changes to manifests and stored formats.
func Load(ctx context.Context, buckets int) (Call, error) {
	const rounds = 16
	recorded, err := read(fileOf(buckets))
	grown := errors.Is(err, fs.ErrNotExist)
	if grown {
		recorded, err = grow(buckets)
	}
	if err != nil {
		return Call{}, fmt.Errorf("cannot read %s: %w", fileOf(buckets), err)
	}
	call := Call{Buckets: buckets, Grown: grown, Request: proto.CloneOf(recorded)}
	for round := range rounds {
		if call.Response, err = purlin.RunFunction(ctx, call.Request); err != nil {
			return call, err
		}
		if !call.apply(recorded) && call.Status().Phase == claim.Ready {
			return call, nil
		}
		if round == 0 {
			clear(call.Request.GetObserved().GetResources())
			call.setStatus(claim.Status{})
		}
	}
	return call, fmt.Errorf("%s no longer settles (%s); record it again: go run ./test/bench/cluster record", fileOf(buckets), call.Status().Message)
}

func read(name string) (*fnv1.RunFunctionRequest, error) {
	zipped, err := recordings.Open(name)
	if err != nil {
		return nil, err
	}
	r, err := gzip.NewReader(zipped)
	if err != nil {
		return nil, err
	}
	var req fnv1.RunFunctionRequest
	text, err := io.ReadAll(r)
	return &req, errors.Join(err, protojson.Unmarshal(text, &req))
}

// Status returns the status in the response.
func (c Call) Status() claim.Status {
	return claim.StatusOf(c.Response.GetDesired().GetComposite().GetResource().AsMap())
}

// apply stands in for Crossplane: it writes the response into the request, and reports whether that changed. Each
// object has the metadata and the status that it had in the recording.
func (c Call) apply(recorded *fnv1.RunFunctionRequest) (changed bool) {
	observed, desired := c.Request.GetObserved().GetResources(), c.Response.GetDesired().GetResources()
	for key, r := range desired {
		if want := r.GetResource().AsMap(); observed[key] == nil || !sameAnnotations(observed[key].GetResource(), want) {
			live := like(recorded.GetObserved().GetResources(), key).GetResource().AsMap()
			if len(live) == 0 && want["kind"] == graph.OCIRepository {
				live = fetchedSource("")
			}
			observed[key], changed = &fnv1.Resource{Resource: Struct(merge(live, want))}, true
		}
	}
	changed = changed || len(observed) != len(desired)
	maps.DeleteFunc(observed, func(key string, _ *fnv1.Resource) bool { return desired[key] == nil })

	answers, schemas := map[string]*fnv1.Resources{}, map[string]*fnv1.Schema{}
	for key, q := range c.Response.GetRequirements().GetResources() {
		found, answered := c.Request.GetRequiredResources()[key]
		if !answered {
			found, changed = cmp.Or(answer(recorded, key), answerSource(q)), true
		}
		answers[key] = found
	}
	for key := range c.Response.GetRequirements().GetSchemas() {
		schemas[key], changed = &fnv1.Schema{OpenapiV3: Struct(map[string]any{"type": "object"})}, true
	}
	c.Request.RequiredResources, c.Request.RequiredSchemas = answers, schemas
	return c.setStatus(c.Status()) || changed
}

func (c Call) setStatus(s claim.Status) (changed bool) {
	composite := c.Request.GetObserved().GetComposite().GetResource()
	was := resource.Object(composite.AsMap())
	status := s.Object()
	status["conditions"] = was.Get("status", "conditions")
	composite.Fields["status"] = structpb.NewStructValue(Struct(status))
	return !reflect.DeepEqual(claim.StatusOf(was), s)
}

// sameAnnotations is enough to compare objects by, as each carries its whole manifest in one.
func sameAnnotations(live *structpb.Struct, want resource.Object) bool {
	have := live.GetFields()["metadata"].GetStructValue().GetFields()["annotations"].GetStructValue().GetFields()
	for key, value := range want.Map("metadata", "annotations") {
		if have[key].GetStringValue() != value {
			return false
		}
	}
	return true
}

func merge(live, want map[string]any) map[string]any {
	if live == nil {
		return want
	}
	for key, value := range want {
		if m, ok := value.(map[string]any); ok {
			value = merge(resource.Object(live).Map(key), m)
		}
		live[key] = value
	}
	return live
}

// Struct converts data that came from JSON or protobuf, and so cannot fail to.
func Struct(m map[string]any) *structpb.Struct {
	s, err := structpb.NewStruct(m)
	if err != nil {
		panic(err)
	}
	return s
}
