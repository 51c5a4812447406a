package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// DefaultLimits are many times what the largest claim takes under the built-in catalog.
var DefaultLimits = Limits{CPU: 10 * time.Second, Memory: 512 << 20}

// How children are shared. Neither one namespace nor one catalog can occupy all
// that the next needs.
const (
	busyPerNamespace = 1
	busyPerCatalog   = 2
	busyInAll        = 4
	// headStart is how long a catalog's child may take before a second one is started.
	headStart = time.Second
	// maxWait bounds the wait for a child, since each call ties up one of Crossplane's workers.
	maxWait = 30 * time.Second

	maxIdle     = 4
	idleTimeout = 5 * time.Minute

	// RetryAfter is how long a limit that was passed is held against a catalog or a claim.
	RetryAfter = 10 * time.Minute
	maxBroken  = 256
)

// ErrUnavailable marks a failure that says nothing about the claim or the catalog.
var ErrUnavailable = errors.New("cannot expand the claim now")

// A Catalog is the text of a catalog.
type Catalog struct {
	// ID is the same for the same files, and for no others.
	ID string
	// Files is nil for the built-in catalog.
	Files catalog.Files
}

// A Pool expands claims in children, which it starts as they are needed. It is safe for concurrent use.
type Pool struct {
	log    *slog.Logger
	limits Limits
	now    func() time.Time
	ctx    context.Context
	cancel context.CancelFunc

	namespaces, catalogs, turns, all *gate
	broken                           *lru.Cache[string, breakage]
	starts                           atomic.Int64

	mu sync.Mutex
	// idle has at most one child for each catalog, the longest idle first.
	idle []*idler
}

// A breakage is why a catalog did not load.
type breakage struct {
	err   error
	until time.Time
}

type idler struct {
	*process
	catalog string
	expiry  *time.Timer
}

// NewPool returns a pool with no children.
func NewPool(log *slog.Logger, limits Limits) *Pool {
	p := &Pool{
		log: log, limits: limits, now: time.Now,
		namespaces: newGate(busyPerNamespace), catalogs: newGate(busyPerCatalog), turns: newGate(1), all: newGate(busyInAll),
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.broken, _ = lru.New[string, breakage](maxBroken) // New fails only on a size below one.
	return p
}

// Starts returns how many children the pool has started.
func (p *Pool) Starts() int64 { return p.starts.Load() }

// Close ends every child. The pool cannot be used again.
func (p *Pool) Close() {
	p.cancel()
	for c := p.take(anyChild); c != nil; c = p.take(anyChild) {
		c.stop()
	}
}

// Expand is catalog.Expand, in a child. Any error but ErrUnavailable is the
// fault of the claim or the catalog; a *LimitError is worth another try one day.
func (p *Pool) Expand(c Catalog, cl claim.Claim, environment string) (*graph.Graph, error) {
	ctx, cancel := context.WithTimeoutCause(p.ctx, maxWait, errors.New("too many others are being expanded"))
	defer cancel()
	var endTurn func()
	for _, step := range []struct {
		gate *gate
		key  string
	}{{p.namespaces, c.ID + "/" + cl.Namespace}, {p.catalogs, c.ID}, {p.turns, c.ID}} {
		leave, err := step.gate.enter(ctx, step.key)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		defer leave()
		endTurn = leave
	}
	if b, ok := p.broken.Get(c.ID); ok && p.now().Before(b.until) {
		return nil, b.err
	}
	leave, err := p.all.enter(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	defer leave()

	g, err := p.run(c, job{Claim: cl, Environment: environment}, endTurn)
	if errors.Is(err, ErrUnavailable) && p.ctx.Err() == nil { // An idle child may have been killed.
		return p.run(c, job{Claim: cl, Environment: environment}, endTurn)
	}
	return g, err
}

// Load starts a child for a catalog's first claim, and fails as Expand would if the catalog does not load.
func (p *Pool) Load(c Catalog) error {
	child, err := p.load(c)
	if err == nil {
		p.rest(c, child)
	}
	return err
}

// run keeps the catalog's turn while the catalog loads, so that one that runs away does so once.
func (p *Pool) run(c Catalog, j job, endTurn func()) (*graph.Graph, error) {
	child := p.take(func(i *idler) bool { return i.catalog == c.ID })
	if child == nil {
		var err error
		if child, err = p.load(c); err != nil {
			if !errors.Is(err, ErrUnavailable) {
				p.broken.Add(c.ID, breakage{err: err, until: p.now().Add(RetryAfter)})
			}
			return nil, err
		}
	}
	defer time.AfterFunc(headStart, endTurn).Stop()
	r, err := child.ask(j)
	switch {
	case err != nil:
		return nil, p.explain("the catalog cannot expand this claim", err, "namespace", j.Claim.Namespace, "name", j.Claim.Name)
	case r.Spent:
		child.stop()
	default:
		p.rest(c, child)
	}
	if r.Tenant != nil {
		return nil, r.Floor.Attach(&claim.TenantError{Keys: *r.Tenant, Err: errors.New(r.Invalid)})
	}
	if r.Graph == nil {
		return nil, r.Floor.Attach(errors.New(r.Invalid))
	}
	return r.Graph, nil
}

func (p *Pool) load(c Catalog) (*process, error) {
	const what = "cannot load catalog"
	child, err := start(p.ctx, p.limits)
	if err != nil {
		return nil, p.explain(what, err)
	}
	p.starts.Add(1)
	r, err := child.ask(setup{Limits: p.limits, Builtin: c.Files == nil, Files: c.Files})
	if err != nil {
		return nil, p.explain(what, err)
	}
	if r.Invalid != "" {
		child.stop()
		return nil, errors.New(r.Invalid)
	}
	return child, nil
}

// explain logs the loss of a child, and returns the error for Expand's caller.
func (p *Pool) explain(what string, err error, attrs ...any) error {
	limit, ok := errors.AsType[*LimitError](err)
	if !ok {
		p.log.Warn("lost an evaluator", append(attrs, "error", err)...)
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	p.log.Warn(what, append(attrs, "error", err, "stack", limit.Log)...)
	return fmt.Errorf("%s: %w", what, err)
}

func anyChild(*idler) bool { return true }

// take returns the first idle child that matches, or nil.
func (p *Pool) take(match func(*idler) bool) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.idle, match); i >= 0 {
		return p.remove(i)
	}
	return nil
}

func (p *Pool) remove(i int) *process {
	child := p.idle[i]
	child.expiry.Stop()
	p.idle = slices.Delete(p.idle, i, i+1)
	return child.process
}

// rest keeps a child for its catalog's next claim.
func (p *Pool) rest(c Catalog, child *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.idle, func(i *idler) bool { return i.catalog == c.ID }); i >= 0 {
		go p.remove(i).stop()
	}
	if len(p.idle) == maxIdle {
		go p.remove(0).stop()
	}
	rested := &idler{process: child, catalog: c.ID}
	rested.expiry = time.AfterFunc(idleTimeout, func() {
		if p.take(func(i *idler) bool { return i == rested }) != nil {
			child.stop()
		}
	})
	p.idle = append(p.idle, rested)
}
