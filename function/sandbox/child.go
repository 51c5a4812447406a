package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
)

const (
	// watchEvery is how often a busy child checks its limits.
	watchEvery = 20 * time.Millisecond
	// maxGrowth is how much more than its catalog a child may keep before it is replaced.
	maxGrowth = 24 << 20
	// gcPercent is the runtime's default, whatever GOGC gives the parent. A child stays resident, so its spare heap counts.
	gcPercent = 100
	// exitPanic is the runtime's own code for a panic.
	exitPanic = 2
)

func init() {
	if os.Getenv(childEnv) == "" {
		return
	}
	// A signal to the process group must let calls in flight finish. A child ends with its input.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(gcPercent)
	done := make(chan struct{})
	go func() { // Off the main goroutine, which is tied to its thread during init.
		defer close(done)
		defer exitOnPanic()
		serve(os.Stdin, os.Stdout)
	}()
	<-done
	os.Exit(0)
}

// exitOnPanic leaves out the panic's value, which may quote a claim.
func exitOnPanic() {
	if r := recover(); r != nil {
		fmt.Fprintf(os.Stderr, "panic: %T\n%s", r, debug.Stack())
		os.Exit(exitPanic)
	}
}

func serve(r io.Reader, w io.Writer) {
	in, out := json.NewDecoder(r), newEncoder(w)
	var s setup
	if in.Decode(&s) != nil {
		return
	}
	s.Limits.impose()

	var c *catalog.Catalog
	loaded := s.Limits.watch(func() (_ *graph.Graph, err error) {
		if s.Builtin {
			c, err = catalog.Builtin()
		} else {
			c, err = catalog.Load(s.Files)
		}
		return nil, err
	})
	runtime.GC()
	base := liveHeap()
	if out.Encode(loaded) != nil || c == nil {
		return
	}
	for {
		var j job
		if in.Decode(&j) != nil {
			return
		}
		expanded := s.Limits.watch(func() (*graph.Graph, error) { return expand.Claim(c, j.Claim, j.Environment) })
		if liveHeap() > base+maxGrowth {
			runtime.GC() // The last count may have been taken in the middle of a large claim.
			expanded.Spent = liveHeap() > base+maxGrowth
		}
		if out.Encode(expanded) != nil {
			return
		}
	}
}

// impose has the collector work before the limit is reached, and stops what
// grows too fast to be watched: a stack, or one huge allocation.
func (l Limits) impose() {
	debug.SetMemoryLimit(int64(l.Memory / 4 * 3))
	debug.SetMaxStack(int(l.Memory / 4))
	capMemory(l.Memory + l.Memory/2)
}

// watch runs work, and ends the process if it passes a limit.
func (l Limits) watch(work func() (*graph.Graph, error)) reply {
	start, tick, done := cpuTime(), time.NewTicker(watchEvery), make(chan struct{})
	defer tick.Stop()
	defer close(done)
	go func() {
		for {
			select {
			case <-done:
				return
			case <-tick.C:
			}
			switch {
			case gauge("/memory/classes/total:bytes")-gauge("/memory/classes/heap/released:bytes") > l.Memory:
				os.Exit(exitMemory)
			case cpuTime()-start > l.CPU:
				os.Exit(exitTime)
			}
		}
	}()
	g, err := work()
	if err != nil {
		r := reply{Invalid: err.Error(), Floor: graph.FloorOf(nil, err)}
		if needs, ok := errors.AsType[*claim.TenantError](err); ok {
			r.Tenant = &needs.Keys
		}
		return r
	}
	return reply{Graph: g}
}

func liveHeap() uint64 { return gauge("/gc/heap/live:bytes") }

func gauge(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
