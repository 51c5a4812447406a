package function

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	sdk "github.com/crossplane/function-sdk-go"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/proto/v1beta1"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
)

const (
	// maxRequestBytes leaves room for the largest claim: a request holds every
	// object with its status and managedFields.
	maxRequestBytes = 64 << 20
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
// It takes the SDK's credentials and services; the SDK's own Serve cannot stop.
func (f *Function) Serve(ctx context.Context, o Options) error {
	var so sdk.ServeOptions
	credentials := sdk.MTLSCertificates(o.TLSCertsDir)
	if o.Insecure {
		credentials = sdk.Insecure(true)
	}
	if err := credentials(&so); err != nil {
		return fmt.Errorf("cannot read certificates: %w", err)
	}
	if so.Credentials == nil {
		return errors.New("cannot serve without certificates: give --tls-certs-dir, or --insecure for development")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Address)
	if err != nil {
		return fmt.Errorf("cannot listen: %w", err)
	}
	server := grpc.NewServer(grpc.Creds(so.Credentials), grpc.MaxRecvMsgSize(maxRequestBytes))
	fnv1.RegisterFunctionRunnerServiceServer(server, f)
	v1beta1.RegisterFunctionRunnerServiceServer(server, sdk.ServeBeta(f))
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.Handler())
	metrics := &http.Server{Addr: o.MetricsAddress, Handler: mux, ReadHeaderTimeout: shutdownGrace}

	f.log.Info("serving", "address", listener.Addr().String(), "tls", !o.Insecure)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(listener) })
	if o.MetricsAddress != "" {
		group.Go(metrics.ListenAndServe)
	}
	group.Go(func() error {
		<-ctx.Done()
		defer time.AfterFunc(shutdownGrace, server.Stop).Stop()
		server.GracefulStop()
		return metrics.Close()
	})
	if err := group.Wait(); err != nil && !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
		return fmt.Errorf("cannot serve: %w", err)
	}
	return nil
}
