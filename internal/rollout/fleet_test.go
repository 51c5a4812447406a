package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/claim"
)

// A world stands in for a cluster and its Crossplane, on a clock that moves only while a rollout sleeps.
// test/platform runs a rollout on real ones.
type world struct {
	*WithT
	*Rollout
	ctx context.Context

	state     State
	revisions []Revision
	claims    []*Claim
	clock     time.Time
	serial    int
	// fates gives the phase that "KEY VERSION" or "VERSION" ends in, if that is not Ready.
	fates map[string]claim.Phase
	// had lists the versions that each claim has run, and movedAt when it was last pinned.
	had     map[string][]string
	movedAt map[string]time.Time
	// hooks run after each second, until they return true.
	hooks []func() bool
	// writesLeft, if positive, counts down to the write after which the process dies.
	writesLeft int
	die        context.CancelFunc
	// failing is returned by the next lists of claims, one each.
	failing []error
}

var (
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("stale"))
	errTooLong  = errors.New("the rollout is still waiting")
)

func catalogOf(version string) Catalog { return Catalog{Version: version, Revision: "rev-" + version} }

// newWorld has the claims a and b in dev, staging and prod, Ready at v1. v2 and v3 are in no channel.
func newWorld(t *testing.T) *world {
	w := &world{
		WithT: NewWithT(t), ctx: t.Context(), clock: time.Unix(0, 0), state: State{ResourceVersion: "0"},
		revisions: []Revision{{Catalog: catalogOf("v1"), Channel: Stable}, {Catalog: catalogOf("v2")}, {Catalog: catalogOf("v3")}},
		fates:     map[string]claim.Phase{}, had: map[string][]string{}, movedAt: map[string]time.Time{},
	}
	w.Rollout = &Rollout{cluster: w, now: func() time.Time { return w.clock }, sleep: w.pass}
	for _, key := range []string{"dev/a", "dev/b", "prod/a", "prod/b", "staging/a", "staging/b"} {
		w.add(key)
	}
	w.settle()
	return w
}

func (w *world) add(key string) {
	namespace, name, _ := strings.Cut(key, "/")
	w.claims = append(w.claims, &Claim{Namespace: namespace, Name: name, Channel: Stable, Phase: claim.Progressing})
}

func (w *world) claim(key string) *Claim {
	return w.claims[slices.IndexFunc(w.claims, func(c *Claim) bool { return c.key() == key })]
}

func (w *world) settle() { w.Expect(w.pass(w.ctx, 3*time.Second)).To(Succeed()) }

func (w *world) pass(ctx context.Context, d time.Duration) error {
	for end := w.clock.Add(d); w.clock.Before(end) && ctx.Err() == nil; {
		w.clock = w.clock.Add(time.Second)
		for _, c := range w.claims {
			w.reconcile(c)
		}
		w.hooks = slices.DeleteFunc(w.hooks, func(hook func() bool) bool { return hook() })
	}
	if w.clock.After(time.Unix(0, 0).Add(3 * time.Hour)) {
		return errTooLong
	}
	return ctx.Err()
}

// reconcile takes one second to begin on a version, and one more to reach its fate.
func (w *world) reconcile(c *Claim) {
	if c.Paused {
		return
	}
	for _, r := range w.revisions {
		if !c.Manual && r.Channel == c.Channel {
			c.Revision = r.Revision
		}
	}
	version := strings.TrimPrefix(c.Revision, "rev-")
	c.Phase = claim.Ready
	for _, key := range []string{version, c.key() + " " + version} {
		if fate, ok := w.fates[key]; ok {
			c.Phase = fate
		}
	}
	if version != c.Version {
		c.Version, c.Phase, w.had[c.key()] = version, claim.Progressing, append(w.had[c.key()], version)
	}
	c.Nodes = []claim.NodeStatus{{ID: "app", Phase: c.Phase}}
}

func (w *world) wrote(ctx context.Context, write func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	write()
	if w.writesLeft--; w.writesLeft == 0 {
		w.die()
	}
	return nil
}

func (w *world) State(context.Context) (State, error) { return w.state, nil }
func (w *world) Authorize(context.Context) error      { return nil }

func (w *world) Namespaces(context.Context) ([]string, error) {
	return []string{"dev", "empty", "prod", "staging"}, nil
}

func (w *world) Save(ctx context.Context, s *State) error {
	if s.ResourceVersion != w.state.ResourceVersion {
		return errConflict
	}
	return w.wrote(ctx, func() {
		w.serial++
		s.ResourceVersion = strconv.Itoa(w.serial)
		w.state = *s
	})
}

func (w *world) Revisions(_ context.Context, label, value string) ([]Revision, error) {
	return slices.DeleteFunc(slices.Clone(w.revisions), func(r Revision) bool {
		return map[string]string{LabelChannel: r.Channel, LabelVersion: r.Version}[label] != value
	}), nil
}

func (w *world) SetChannel(ctx context.Context, revision, channel string) error {
	return w.wrote(ctx, func() {
		w.revisions[slices.IndexFunc(w.revisions, func(r Revision) bool { return r.Revision == revision })].Channel = channel
	})
}

func (w *world) Claims(context.Context) (claims []Claim, err error) {
	if len(w.failing) > 0 {
		err, w.failing = w.failing[0], w.failing[1:]
		return nil, err
	}
	for _, c := range w.claims {
		claims = append(claims, *c)
	}
	return claims, nil
}

func (w *world) Pin(ctx context.Context, read Claim, m Mark) error {
	return w.wrote(ctx, func() {
		c := w.claim(read.key())
		c.Manual, c.Revision, c.Mark, c.Phase, w.movedAt[c.key()] = true, m.Revision, &m, claim.Progressing, w.clock
	})
}

func (w *world) Unpin(ctx context.Context, read Claim) error {
	return w.wrote(ctx, func() { w.claim(read.key()).Manual = false })
}

func (w *world) Unmark(ctx context.Context, read Claim) error {
	return w.wrote(ctx, func() {
		c := w.claim(read.key())
		c.Manual, c.Mark = c.Manual && !read.Pinned(), nil
	})
}

// request asks for dev, then staging, then the rest.
func request(version string, adjust ...func(*Plan)) Request {
	return Request{Version: version, Adjust: func(p *Plan) {
		p.Waves = []Wave{{"d*"}, {"staging"}}
		for _, f := range adjust {
			f(p)
		}
	}}
}

func budget(n int) func(*Plan) { return func(p *Plan) { p.MaxFailures = n } }

// drive runs what was just steered.
func (w *world) drive(s State, err error) (*Report, error) {
	w.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return w.Run(w.ctx, s, func(*Report, error) {})
}

func (w *world) roll(version string, adjust ...func(*Plan)) (*Report, error) {
	return w.drive(w.Start(w.ctx, request(version, adjust...)))
}

// onceMoved does something in the first second in which a claim has the version v2.
func (w *world) onceMoved(key string, do func()) {
	w.hooks = append(w.hooks, func() bool {
		if w.claim(key).Version != "v2" {
			return false
		}
		do()
		return true
	})
}

// after does something once the time has passed.
func (w *world) after(d time.Duration, do func()) {
	at := w.clock.Add(d)
	w.hooks = append(w.hooks, func() bool {
		if w.clock.Before(at) {
			return false
		}
		do()
		return true
	})
}

// histories returns the versions that each claim has had, with a * if it is pinned or marked.
func (w *world) histories() string {
	w.settle()
	var all []string
	for _, c := range w.claims {
		text := fmt.Sprintf("%s:%s", c.key(), strings.Join(w.had[c.key()], ""))
		if c.Manual || c.Mark != nil {
			text += "*"
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}
