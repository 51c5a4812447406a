// Package function serves the composer to Crossplane over gRPC.
package function

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
)

// A Function is the composition function. It keeps nothing between calls but a
// cache of expanded claims, so any number of replicas give the same answers.
type Function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	log    *slog.Logger
	graphs *graphs
	now    func() time.Time
}

// New returns a Function that logs to log.
func New(log *slog.Logger) *Function {
	return &Function{log: log, graphs: newGraphs(), now: time.Now}
}

// RunFunction advances one claim. A bad claim or catalog is never a fatal
// result, which would leave the claim Ready: it is reported as Invalid.
func (f *Function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (rsp *fnv1.RunFunctionResponse, err error) {
	defer func() {
		if r := recover(); r != nil {
			// The value may quote an object, so only its type is logged. An error changes nothing in the cluster.
			f.log.Error("cannot run function", "panic", fmt.Sprintf("%T", r), "stack", string(debug.Stack()))
			rsp, err = nil, status.Error(codes.Internal, "purlin failed on this request; its log has the stack")
		}
	}()
	in := readRequest(req)
	if r := in.Claim.Ref(); r.Kind != claim.Kind {
		return nil, status.Errorf(codes.InvalidArgument, "purlin composes only %s, and this is %q", claim.Kind, r.Kind)
	}
	in.Now = f.now()
	in.Graph, in.Invalid = f.graphs.expand(claim.FromObject(in.Claim), req.GetInput().AsMap())
	out := composer.Advance(in)
	f.log.Debug("advanced", "namespace", in.Claim.Text("metadata", "namespace"), "name", in.Claim.Ref().Name, "phase", out.Status.Phase, "message", out.Status.Message)
	return writeResponse(req, in, out)
}
