package function

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"time"

	sdk "github.com/crossplane/function-sdk-go"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/purlin-dev/purlin/function/internal/wire"
)

const (
	// maxRequestBytes leaves room for the largest claim: a request holds every
	// object with its status and managedFields.
	maxRequestBytes = 64 << 20
	// window and socketBuffer let an ordinary call through in one read and one write.
	// A call that waits to be admitted holds no more than its callWindow.
	window       = 4 << 20
	callWindow   = 512 << 10
	socketBuffer = 128 << 10
	// shutdownGrace is how long calls in flight get to finish.
	shutdownGrace = 10 * time.Second
)

// Options say where and how the function listens.
type Options struct {
	Address string
	// TLSCertsDir holds tls.crt, tls.key and ca.crt, for mutual TLS.
	TLSCertsDir string
	// Insecure serves without TLS, even if TLSCertsDir is set.
	Insecure bool
	// MetricsAddress serves Prometheus metrics at /metrics, unless it is empty.
	MetricsAddress string
}

// Serve runs the function until ctx ends, and then lets calls in flight finish.
// The Function cannot be used afterwards.
func (f *Function) Serve(ctx context.Context, o Options) error {
	creds, err := o.credentials()
	if err != nil {
		return err
	}
	var lc net.ListenConfig
	calls, err := lc.Listen(ctx, "tcp", o.Address)
	if err != nil {
		return fmt.Errorf("cannot listen: %w", err)
	}
	defer calls.Close()
	var metrics net.Listener
	if o.MetricsAddress != "" {
		if metrics, err = lc.Listen(ctx, "tcp", o.MetricsAddress); err != nil {
			return fmt.Errorf("cannot listen for metrics: %w", err)
		}
	}
	f.log.Info("serving", "address", calls.Addr().String(), "tls", !o.Insecure)
	return f.serve(ctx, creds, calls, metrics)
}

// credentials are the SDK's. Its Serve is not used, as it can neither stop nor take a codec.
func (o Options) credentials() (credentials.TransportCredentials, error) {
	var so sdk.ServeOptions
	option := sdk.MTLSCertificates(o.TLSCertsDir)
	if o.Insecure {
		option = sdk.Insecure(true)
	}
	if err := option(&so); err != nil {
		return nil, fmt.Errorf("cannot read certificates: %w", err)
	}
	if so.Credentials == nil {
		return nil, errors.New("cannot serve without certificates: give --tls-certs-dir, or --insecure for development")
	}
	return so.Credentials, nil
}

func (f *Function) serve(ctx context.Context, creds credentials.TransportCredentials, calls, metrics net.Listener) error {
	defer f.pool.Close()
	server := grpc.NewServer(
		grpc.Creds(creds), grpc.MaxRecvMsgSize(maxRequestBytes), grpc.ForceServerCodecV2(wire.Codec{}),
		// Lasting goroutines keep their grown stacks, and fixed windows spare a ping for each call.
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))), grpc.StaticStreamWindowSize(callWindow), grpc.StaticConnWindowSize(window),
		grpc.ReadBufferSize(socketBuffer), grpc.WriteBufferSize(socketBuffer),
	)
	service := fnv1.FunctionRunnerService_ServiceDesc
	service.Methods, service.Streams = nil, []grpc.StreamDesc{{StreamName: "RunFunction", Handler: f.handle}}
	server.RegisterService(&service, nil)
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(f.metrics.registry, promhttp.HandlerOpts{}))
	web := &http.Server{Handler: mux, ReadHeaderTimeout: shutdownGrace}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(calls) })
	if metrics != nil {
		group.Go(func() error { return web.Serve(metrics) })
	}
	group.Go(func() error {
		<-ctx.Done()
		defer time.AfterFunc(shutdownGrace, server.Stop).Stop()
		server.GracefulStop()
		return web.Close()
	})
	if err := group.Wait(); err != nil && !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
		return fmt.Errorf("cannot serve: %w", err)
	}
	return nil
}
