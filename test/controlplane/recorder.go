package controlplane

import (
	"context"
	"net"
	"sync"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"k8s.io/apimachinery/pkg/types"
)

// A Call is one call from Crossplane to the function. Callers must not change it.
type Call struct {
	Time     time.Time
	Request  *fnv1.RunFunctionRequest
	Response *fnv1.RunFunctionResponse
	Err      error
}

// A recorder is a proxy in front of the function. It keeps only each claim's latest call, as requests are large.
type recorder struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	function fnv1.FunctionRunnerServiceClient

	mu     sync.Mutex
	count  map[types.NamespacedName]int
	latest map[types.NamespacedName]Call
	hooks  sync.Map // A func(Call) by claim.
}

func (p *Plane) startRecorder(addr, functionAddr string) (*recorder, error) {
	// Crossplane and the function each hold messages to their own limit; the proxy must add none.
	const maxMessage = 256 << 20

	config, err := p.mutualTLS()
	if err != nil {
		return nil, err
	}
	redial := backoff.DefaultConfig
	redial.MaxDelay = time.Second
	conn, err := grpc.NewClient(functionAddr,
		grpc.WithTransportCredentials(credentials.NewTLS(config)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: 20 * time.Second}),
		// Like Crossplane, wait for a function that is down.
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true), grpc.MaxCallRecvMsgSize(maxMessage)))
	if err != nil {
		return nil, err
	}
	p.onStop(func() { _ = conn.Close() })
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}

	r := &recorder{
		function: fnv1.NewFunctionRunnerServiceClient(conn),
		count:    map[types.NamespacedName]int{},
		latest:   map[types.NamespacedName]Call{},
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(config)), grpc.MaxRecvMsgSize(maxMessage))
	fnv1.RegisterFunctionRunnerServiceServer(server, r)
	go func() { _ = server.Serve(listener) }()
	p.onStop(server.Stop)
	return r, nil
}

func (r *recorder) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	call := Call{Time: time.Now(), Request: req}
	call.Response, call.Err = r.function.RunFunction(ctx, req)

	metadata := req.GetObserved().GetComposite().GetResource().GetFields()["metadata"].GetStructValue().GetFields()
	claim := types.NamespacedName{Namespace: metadata["namespace"].GetStringValue(), Name: metadata["name"].GetStringValue()}
	if hook, ok := r.hooks.Load(claim); ok {
		hook.(func(Call))(call)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count[claim]++
	r.latest[claim] = call
	return call.Response, call.Err
}

func (r *recorder) calls(claim types.NamespacedName) (int, Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.count[claim], r.latest[claim]
}
