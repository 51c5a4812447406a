package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"

	"github.com/purlin-dev/purlin/test/bench/internal/meter"
)

const maxMessage = 64 << 20

// A server is a function in a process of its own.
type server struct {
	meter.Process
	conn *grpc.ClientConn
	// cmd is nil for one that was running already.
	cmd *exec.Cmd
}

func (b *bench) startPurlin(ctx context.Context) (*server, error) {
	return start(ctx, nil, b.purlin, "serve", "--insecure", "--metrics-address", "", "--address")
}

func startEcho(ctx context.Context, rsp *fnv1.RunFunctionResponse) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return start(ctx, marshal(rsp), self, "-echo")
}

// start runs a program with a free address as its last argument.
func start(ctx context.Context, stdin []byte, program string, args ...string) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := free.Addr().String()
	cmd := exec.CommandContext(ctx, program, append(args, address)...)
	cmd.Stdin = bytes.NewReader(stdin)
	if err := errors.Join(free.Close(), cmd.Start()); err != nil {
		return nil, err
	}
	conn, err := dial(address)
	return &server{Process: meter.Process(cmd.Process.Pid), conn: conn, cmd: cmd}, err
}

func attach(address string) (*server, error) {
	process, err := meter.Listening(address)
	if err != nil {
		return nil, err
	}
	conn, err := dial(address)
	return &server{Process: process, conn: conn}, err
}

func dial(address string) (*grpc.ClientConn, error) {
	const retry = 50 * time.Millisecond
	return grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: retry, MaxDelay: retry}, MinConnectTimeout: time.Minute}),
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true), grpc.MaxCallRecvMsgSize(maxMessage), grpc.ForceCodec(bytesCodec{})))
}

func (s *server) stop() {
	_ = s.conn.Close()
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(os.Interrupt)
		_ = s.cmd.Wait() // Its work is done, however it ends.
	}
}

// send makes a call with Crossplane's own deadline.
func (s *server) send(ctx context.Context, req []byte) (rsp []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	err = s.conn.Invoke(ctx, fnv1.FunctionRunnerService_RunFunction_FullMethodName, &req, &rsp)
	return rsp, err
}

// call is send for a response that is looked at. It fails if the function did, or found the claim invalid.
func (s *server) call(ctx context.Context, req []byte) (*fnv1.RunFunctionResponse, error) {
	var rsp fnv1.RunFunctionResponse
	text, err := s.send(ctx, req)
	if err := errors.Join(err, proto.Unmarshal(text, &rsp)); err != nil {
		return nil, err
	}
	for _, r := range rsp.GetResults() {
		if r.GetSeverity() != fnv1.Severity_SEVERITY_NORMAL {
			return nil, errors.New(r.GetMessage())
		}
	}
	return &rsp, nil
}

// A result is the cost of one call.
type result struct {
	cpu, p50, p99 time.Duration
	mib           float64
	calls, bytes  int
}

// measure makes one call at a time, for the given time and at least three times. Call 0 warms up, and is checked.
func (s *server) measure(ctx context.Context, span time.Duration, request func(i int) []byte) (result, error) {
	const fewest = 3
	if _, err := s.call(ctx, request(0)); err != nil {
		return result{}, err
	}
	var took []time.Duration
	before := s.CPU()
	for end := time.Now().Add(span); len(took) < fewest || time.Now().Before(end); {
		req := request(len(took) + 1)
		start := time.Now()
		if _, err := s.send(ctx, req); err != nil {
			return result{}, err
		}
		took = append(took, time.Since(start))
	}
	return result{
		cpu: (s.CPU() - before) / time.Duration(len(took)), p50: meter.Percentile(took, 50), p99: meter.Percentile(took, 99),
		mib: s.MiB(), calls: len(took), bytes: len(request(0)),
	}, nil
}

// bytesCodec keeps protobuf's cost out of the client.
type bytesCodec struct{}

func (bytesCodec) Name() string                  { return "proto" }
func (bytesCodec) Marshal(v any) ([]byte, error) { return *v.(*[]byte), nil }

func (bytesCodec) Unmarshal(data []byte, v any) error {
	*v.(*[]byte) = data
	return nil
}

func marshal(m proto.Message) []byte {
	text, err := proto.Marshal(m)
	if err != nil {
		panic(err) // Every message here was decoded, or built from one that was.
	}
	return text
}

// echo is the least that a function on the generated types can do: it returns a stored response.
type echo struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	rsp fnv1.RunFunctionResponse
}

func (e *echo) RunFunction(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return &e.rsp, nil
}

func serveEcho(ctx context.Context, address string) error {
	var e echo
	text, err := io.ReadAll(os.Stdin)
	if err := errors.Join(err, proto.Unmarshal(text, &e.rsp)); err != nil {
		return fmt.Errorf("cannot read the response: %w", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	s := grpc.NewServer(grpc.MaxRecvMsgSize(maxMessage))
	fnv1.RegisterFunctionRunnerServiceServer(s, &e)
	context.AfterFunc(ctx, s.Stop)
	return s.Serve(listener)
}
