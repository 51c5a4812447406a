package function

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/purlin-dev/purlin/function/internal/wire"
)

const (
	// maxBytesInFlight is the size of all the requests that are worked on at once. Each takes several
	// times its size in memory. One that is larger is worked on alone.
	maxBytesInFlight = 24 << 20
	// maxReceiving is how many more are read, to learn their sizes. The rest wait with their sender.
	maxReceiving = 4
	// maxWorking is how many calls have a turn at once. More would only wait for a core or for CUE, and hold their decoded requests.
	maxWorking = 8
	// stallAfter ends the turns when no call has been answered for so long, so that slow claims cannot keep the rest out.
	stallAfter = 500 * time.Millisecond
)

// An admission makes calls wait, first come first served, until there is room for them.
type admission struct {
	working, receiving, bytes *semaphore.Weighted
	room                      int64
	answered                  atomic.Int64
}

func newAdmission(room int64) *admission {
	return &admission{
		working: semaphore.NewWeighted(maxWorking), receiving: semaphore.NewWeighted(maxReceiving), bytes: semaphore.NewWeighted(room), room: room,
	}
}

// takeTurn waits for a call's turn, and returns a function that ends it.
func (a *admission) takeTurn(ctx context.Context) (end func(), err error) {
	if err := a.working.Acquire(ctx, 1); err != nil {
		return nil, status.FromContextError(err).Err()
	}
	var ended atomic.Bool
	leave := func() {
		if !ended.Swap(true) {
			a.working.Release(1)
		}
	}
	var watch func(answered int64) *time.Timer
	watch = func(answered int64) *time.Timer {
		return time.AfterFunc(stallAfter, func() {
			if now := a.answered.Load(); now != answered && !ended.Load() {
				watch(now)
			} else {
				leave()
			}
		})
	}
	first := watch(a.answered.Load())
	return func() {
		first.Stop()
		a.answered.Add(1)
		leave()
	}, nil
}

// handle is RunFunction for a server with the lean codec. It takes a stream, since
// gRPC reads the whole of a unary call before its handler has a say.
func (f *Function) handle(_ any, stream grpc.ServerStream) error {
	ctx := stream.Context()
	endTurn, err := f.admission.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer endTurn()
	req, release, err := f.admission.receive(ctx, stream)
	defer release()
	if err != nil {
		return err
	}
	rsp, err := f.run(ctx, req)
	if err != nil {
		return err
	}
	return stream.SendMsg(rsp)
}

// receive decodes a request once it fits. Call release when it has been answered, and after an error too.
func (a *admission) receive(ctx context.Context, stream grpc.ServerStream) (req *wire.Request, release func(), err error) {
	var held int64
	release = func() { a.bytes.Release(held) }
	if err := a.receiving.Acquire(ctx, 1); err != nil {
		return nil, release, status.FromContextError(err).Err()
	}
	received := sync.OnceFunc(func() { a.receiving.Release(1) })
	defer received()
	in := &wire.Incoming{Admit: func(size int) error {
		defer received()
		wanted := min(int64(size), a.room-held)
		err := a.bytes.Acquire(ctx, wanted)
		if err == nil {
			held += wanted
		}
		return err
	}}
	return &in.Request, release, stream.RecvMsg(in)
}
