package function

import (
	"bytes"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/function/sandbox"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const helloSpec = `{app: {image: "hello:1", port: 80, env: {B: $(infra.assets.name)}}, infra: {assets: {bucket: {}}}}`

// A fixture is a Function that counts its expansions and keeps its log.
type fixture struct {
	*Function
	*WithT
	t          testing.TB
	expansions atomic.Int32
	// before runs at the start of each expansion, and may fail it.
	before func() error
	logged lockedBuffer
}

func newFixture(t testing.TB, options ...Option) *fixture {
	f := &fixture{WithT: NewWithT(t), t: t, before: func() error { return nil }}
	f.Function = New(slog.New(slog.NewTextHandler(&f.logged, nil)), options...)
	t.Cleanup(f.pool.Close)
	f.now = func() time.Time { return rollout()[0].Now }
	f.graphs.expand = func(c sandbox.Catalog, cl claim.Claim, environment string) (*graph.Graph, error) {
		f.expansions.Add(1)
		if err := f.before(); err != nil {
			return nil, err
		}
		return f.pool.Expand(c, cl, environment)
	}
	return f
}

func (f *fixture) call(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	f.t.Helper()
	rsp, err := f.RunFunction(f.t.Context(), req)
	f.Expect(err).NotTo(HaveOccurred())
	return rsp
}

// expectHeld checks that a settled claim is Invalid, not ready, and loses nothing.
func (f *fixture) expectHeld(req *fnv1.RunFunctionRequest, message string) {
	f.t.Helper()
	rsp := f.call(req)
	f.Expect(statusOf(rsp).Phase).To(Equal(claim.Invalid))
	f.Expect(statusOf(rsp).Message).To(ContainSubstring(message))
	f.Expect(rsp.GetDesired().GetComposite().GetReady()).To(Equal(fnv1.Ready_READY_FALSE))
	f.Expect(rsp.GetResults()).To(ConsistOf(HaveField("Severity", fnv1.Severity_SEVERITY_WARNING)))
	f.Expect(rsp.GetDesired().GetResources()).To(HaveLen(len(req.GetObserved().GetResources())))
	for key := range req.GetObserved().GetResources() {
		f.Expect(rsp.GetDesired().GetResources()).To(HaveKey(key))
	}
}

func statusOf(rsp *fnv1.RunFunctionResponse) claim.Status {
	return claim.StatusOf(rsp.GetDesired().GetComposite().GetResource().AsMap())
}

// rollout holds each request of a simulated first install. The last is settled.
var rollout = sync.OnceValue(func() (requests []composer.Request) {
	c := claim.Claim{Name: "hello", Namespace: "team-a", Spec: parse(helloSpec).AsMap()}
	cluster := simulate.New(c.Namespace)
	cluster.Apply(c, must(expand.Claim(must(catalog.Builtin()), c, "")), nil)
	for moving := true; moving; {
		r := must(cluster.Reconcile(c.Name, simulate.Faults{}))
		requests, moving = append(requests, r.Request), cluster.Tick(nil) || r.Wrote
	}
	return requests
})

func settled() *fnv1.RunFunctionRequest { return message(rollout()[len(rollout())-1]) }

// message returns a request as Crossplane would send it.
func message(in composer.Request) *fnv1.RunFunctionRequest {
	req := &fnv1.RunFunctionRequest{
		Meta:              &fnv1.RequestMeta{Tag: "tag", Capabilities: []fnv1.Capability{fnv1.Capability_CAPABILITY_REQUIRED_SCHEMAS}},
		Observed:          &fnv1.State{Composite: &fnv1.Resource{Resource: structOf(in.Claim)}, Resources: map[string]*fnv1.Resource{}},
		RequiredResources: map[string]*fnv1.Resources{}, RequiredSchemas: map[string]*fnv1.Schema{},
	}
	for key, o := range in.Observed {
		req.Observed.Resources[key] = &fnv1.Resource{Resource: structOf(o)}
	}
	queries := composer.Advance(in).Queries
	for key, found := range in.Answers {
		if queries[key].Schema {
			req.RequiredSchemas[key] = &fnv1.Schema{OpenapiV3: parse("type: object")}
			continue
		}
		req.RequiredResources[key] = &fnv1.Resources{}
		for _, o := range found {
			req.RequiredResources[key].Items = append(req.RequiredResources[key].Items, &fnv1.Resource{Resource: structOf(o)})
		}
	}
	return req
}

// with sets one field of the claim to a value in YAML.
func with(req *fnv1.RunFunctionRequest, section, field, value string) *fnv1.RunFunctionRequest {
	req.GetObserved().GetComposite().GetResource().GetFields()[section].GetStructValue().Fields[field] = parse("v: " + value).GetFields()["v"]
	return req
}

func inputWith(files catalog.Files) *structpb.Struct {
	return structOf(Input{APIVersion: InputAPIVersion, Kind: InputKind, Catalog: files})
}

func unrulyInput() *structpb.Struct {
	return inputWith(must(catalog.ReadFiles(os.DirFS("testdata/unruly"))))
}

func structOf(v any) *structpb.Struct { return parse(string(must(yaml.Marshal(v)))) }

func parse(text string) *structpb.Struct {
	var s structpb.Struct
	return must(&s, s.UnmarshalJSON(must(yaml.YAMLToJSON([]byte(text)))))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
