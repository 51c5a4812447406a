package sandbox

import (
	"context"
	"sync"
)

// A gate lets through a number of holders for each key, first come first served.
type gate struct {
	width int

	mu     sync.Mutex
	queues map[string]*queue
}

type queue struct {
	slots chan struct{}
	users int
}

func newGate(width int) *gate { return &gate{width: width, queues: map[string]*queue{}} }

// enter waits for a slot, and returns a function that gives it up and may be called twice.
func (g *gate) enter(ctx context.Context, key string) (leave func(), err error) {
	q := g.join(key)
	select {
	case q.slots <- struct{}{}:
		return sync.OnceFunc(func() { <-q.slots; g.part(key) }), nil
	case <-ctx.Done():
		g.part(key)
		return nil, context.Cause(ctx)
	}
}

func (g *gate) join(key string) *queue {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.queues[key] == nil {
		g.queues[key] = &queue{slots: make(chan struct{}, g.width)}
	}
	g.queues[key].users++
	return g.queues[key]
}

func (g *gate) part(key string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.queues[key].users--; g.queues[key].users == 0 {
		delete(g.queues, key)
	}
}
