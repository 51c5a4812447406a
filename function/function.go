// Package function serves the composer to Crossplane over gRPC.
//
// It evaluates catalogs in child processes, so that none can take the function
// down. A child is the running program itself, and this package's imports take
// it over before main: a program that embeds a Function need only be able to
// execute its own file.
package function

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/function/internal/cache"
	"github.com/purlin-dev/purlin/function/internal/wire"
	"github.com/purlin-dev/purlin/function/sandbox"
)

// DefaultCacheBytes holds the graphs of 10,000 claims of about ten nodes.
const DefaultCacheBytes = 64 << 20

// A Function is the composition function. It keeps nothing between calls but caches, of expanded claims and of
// installed kinds. So any number of replicas want the same objects, but for a secret that is not stored yet.
type Function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	log     *slog.Logger
	now     func() time.Time
	pool    *sandbox.Pool
	graphs  *graphs
	kinds   installedKinds
	metrics *metrics

	admission *admission
}

// An Option changes how a Function is made.
type Option func(*settings)

type settings struct {
	cacheBytes    int
	bytesInFlight int
	limits        sandbox.Limits
}

// WithCacheBytes bounds the cache of expanded claims.
func WithCacheBytes(n int) Option { return func(s *settings) { s.cacheBytes = n } }

// New returns a Function that logs to log.
func New(log *slog.Logger, options ...Option) *Function {
	s := settings{cacheBytes: DefaultCacheBytes, bytesInFlight: maxBytesInFlight, limits: sandbox.DefaultLimits}
	for _, option := range options {
		option(&s)
	}
	pool, results := sandbox.NewPool(log, s.limits), cache.New(s.cacheBytes)
	f := &Function{log: log, now: time.Now, pool: pool, admission: newAdmission(int64(s.bytesInFlight))}
	f.kinds.known = map[string]installedKind{}
	f.metrics = newMetrics(results, pool, func() time.Time { return f.now() })
	f.graphs = &graphs{log: log, expand: pool.Expand, results: results, metrics: f.metrics}
	return f
}

// RunFunction advances one claim. A bad claim or catalog is never a fatal
// result, which would leave the claim Ready: it is reported as Invalid.
func (f *Function) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp, err := f.run(ctx, wire.FromMessage(req))
	if err != nil {
		return nil, err
	}
	return rsp.Message()
}

// run is a call, apart from its encoding. An error changes nothing in the cluster.
func (f *Function) run(ctx context.Context, req *wire.Request) (rsp *wire.Response, err error) {
	outcome := outcomeError
	defer func(start time.Time) {
		if r := recover(); r != nil {
			logPanic(f.log, "cannot run function", r)
			rsp, err, outcome = nil, status.Error(codes.Internal, "purlin failed on this request; its log has the stack"), outcomeError
		}
		f.metrics.called(outcome, time.Since(start))
	}(time.Now())

	if kind := req.Claim.Ref().Kind; kind != claim.Kind {
		return nil, status.Errorf(codes.InvalidArgument, "purlin composes only %s, and this is %q", claim.Kind, kind)
	}
	// After an error Crossplane applies nothing, and shows it in the claim's Synced condition.
	if !req.AnswersSchemas {
		return nil, status.Error(codes.FailedPrecondition, "purlin needs Crossplane 2.2 or later, and this one lacks the capability REQUIRED_SCHEMAS; upgrade it")
	}
	c := claim.FromObject(req.Claim)
	namespace := namespaceQuery{name: c.Namespace, answers: req.Answers}
	expanded, err := f.graphs.get(ctx, c, req.Input, namespace.get, f.now())
	if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	in := composer.Request{Claim: req.Claim, Observed: req.Observed, Answers: req.Answers, Graph: expanded.Graph, Invalid: expanded.Invalid, Now: f.now(), Lazy: true}
	in.Unwatched = isUnwatched(req.Context)
	recalled := f.kinds.recall(req.Answers, in.Now)
	rand.Read(in.Entropy[:]) // It never fails.
	out := composer.Advance(in)
	out.Status.CatalogVersion = resource.Object(req.Input).Text("version")
	if namespace.asked {
		out.Queries = namespace.queries(in, out, func() *graph.Graph { return f.graphs.lastWithTenant(c, in.Now) })
	}
	f.kinds.note(out.Queries, req.Answers, recalled, in.Now)
	f.log.Debug("advanced", "namespace", c.Namespace, "name", c.Name, "phase", out.Status.Phase, "message", out.Status.Message)
	answered := req.Answers.Cover(out.Queries)
	if outcome = string(out.Status.Phase); answered {
		f.metrics.claims.saw(c, out.Status, out.TTL)
	}
	return respond(req, out, answered), nil
}

// logPanic logs only the type of a panic's value, which may quote an object.
func logPanic(log *slog.Logger, message string, value any) {
	log.Error(message, "panic", fmt.Sprintf("%T", value), "stack", string(debug.Stack()))
}
