package rollout

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/util/retry"
)

// ErrNone is the error for a cluster that has had no rollout.
var ErrNone = errors.New("there is no rollout; purlin rollout start begins one")

// ErrCurrent is in the chain of Start's error if there is nothing to do.
var ErrCurrent = errors.New("the channel " + Stable + " already has")

// A Rollout steers and drives the rollout of one cluster.
type Rollout struct {
	cluster Cluster
	now     func() time.Time
	sleep   func(context.Context, time.Duration) error
}

// New returns the rollout of a cluster. It makes no request.
func New(c Cluster) *Rollout {
	return &Rollout{cluster: c, now: time.Now, sleep: func(ctx context.Context, d time.Duration) error {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(d):
			return nil
		}
	}}
}

// Status says where the rollout stands. It changes nothing.
func (r *Rollout) Status(ctx context.Context) (*Report, error) {
	s, err := r.cluster.State(ctx)
	if err != nil {
		return nil, err
	}
	if s.Phase == "" {
		return nil, ErrNone
	}
	claims, err := r.cluster.Claims(ctx)
	return newReport(s, claims), err
}

// edit changes the state, and starts again if another process was first.
func (r *Rollout) edit(ctx context.Context, change func(*State) error) (s State, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if s, err = r.cluster.State(ctx); err != nil {
			return err
		}
		before := s
		if err := change(&s); err != nil || reflect.DeepEqual(s, before) {
			return err
		}
		if err := r.cluster.Authorize(ctx); err != nil {
			return err
		}
		return r.cluster.Save(ctx, &s)
	})
	if err != nil {
		return State{}, err
	}
	return s, nil
}

// A Request is what Start is asked for.
type Request struct {
	Version string
	// Adjust changes the plan: the default one, or that of a rollout of this version which has waves to go.
	Adjust func(*Plan)
	// Replace lets it take the place of a rollout that is under way.
	Replace bool
}

// Start records that the channel is to have a version, and Run then does the work. To ask again changes only the
// plan, and to ask for the version that an unfinished rollout left is to undo that. So a request can live in Git.
func (r *Rollout) Start(ctx context.Context, req Request) (State, error) {
	target, err := r.find(ctx, req.Version)
	if err != nil {
		return State{}, err
	}
	return r.edit(ctx, func(s *State) error {
		unfinished := s.Phase != "" && !s.Phase.ended()
		switch same := s.To == target.Catalog; {
		case same && s.Phase == Promoting, s.From == target.Catalog && s.Phase == Undoing:
			return nil
		case s.From == target.Catalog && s.Phase == Promoting && req.Replace:
			s.Phase, s.TimedOut = Undoing, nil
			return nil
		case same && s.Phase.inWaves():
			return r.replan(ctx, s, req)
		case unfinished && s.Phase != Stopped && !req.Replace:
			return fmt.Errorf("the rollout of %s is %s, and a cluster has one at a time; finish it with purlin rollout resume, "+
				"end it with purlin rollout undo, or give --replace", s.To, s.Phase)
		}
		return r.begin(ctx, s, target, req)
	})
}

func (r *Rollout) begin(ctx context.Context, s *State, target Revision, req Request) error {
	from, err := r.stable(ctx)
	if err != nil {
		return err
	}
	if unfinished := s.Phase != "" && !s.Phase.ended(); from == target.Catalog {
		if !unfinished {
			return fmt.Errorf("%w %s, so there is nothing to roll out; to publish a version that moves no claim, give purlin package --channel none", ErrCurrent, from)
		}
		s.From, s.Phase, s.Message, s.TimedOut = from, Undoing, "", nil
		return nil
	}
	if err := r.checkFollowers(ctx, target); err != nil {
		return err
	}
	next := State{From: from, To: target.Catalog, Plan: DefaultPlan(), Phase: Progressing, ResourceVersion: s.ResourceVersion}
	switch {
	case from.Revision == "": // A cluster that is built anew has no claim that runs, and perhaps no namespaces yet.
		req.Adjust(&next.Plan)
		next.Phase, next.Promoted = Promoting, true
		*s = next
		return next.Check()
	case s.Phase == Paused:
		next.Phase = Paused // A new commit does not overrule the person who paused.
	}
	*s = next
	return r.replan(ctx, s, req)
}

func (r *Rollout) replan(ctx context.Context, s *State, req Request) error {
	waves := s.Waves
	req.Adjust(&s.Plan)
	if err := s.Check(); err != nil {
		return err
	}
	if len(s.Waves) == 0 {
		return errors.New("say which namespaces go first, as in --wave '*-dev' --wave '*-staging'; all others go last")
	}
	if s.Phase == Stopped {
		s.Phase, s.Message = Progressing, ""
	}
	if reflect.DeepEqual(waves, s.Waves) {
		return nil
	}
	s.Wave = 0
	namespaces, err := r.cluster.Namespaces(ctx)
	if err != nil {
		return fmt.Errorf("cannot list namespaces: %w", err)
	}
	// A misspelt first wave would pass at once, and send the namespaces that it meant last.
	for i, wave := range s.Waves {
		for _, pattern := range wave {
			if !slices.ContainsFunc(namespaces, func(n string) bool { return matches(pattern, n) && s.waveOf(n) == i }) {
				return fmt.Errorf("wave %d has %q, which matches no namespace that an earlier wave does not; correct it, or leave it out", i+1, pattern)
			}
		}
	}
	return nil
}

// find returns a version's newest revision. Crossplane makes and checks that a moment after the Composition is applied.
func (r *Rollout) find(ctx context.Context, version string) (Revision, error) {
	const tries = 5
	for try := 1; ; try++ {
		found, err := r.cluster.Revisions(ctx, LabelVersion, version)
		switch {
		case err != nil:
			return Revision{}, err
		case len(found) > 0 && found[len(found)-1].Unusable == "":
			return found[len(found)-1], nil
		case try == tries && len(found) > 0:
			return Revision{}, fmt.Errorf("the version %s cannot be used: %s; purlin check says what is missing", version, found[len(found)-1].Unusable)
		case try == tries:
			return Revision{}, r.unknown(ctx, version)
		}
		if err := r.sleep(ctx, time.Second); err != nil {
			return Revision{}, err
		}
	}
}

func (r *Rollout) unknown(ctx context.Context, version string) error {
	const mostNamed = 5
	all, err := r.cluster.Revisions(ctx, "", "")
	if err != nil {
		return err
	}
	var known []string
	for _, rev := range slices.Backward(all) {
		if rev.Version != "" && len(known) < mostNamed && !slices.Contains(known, rev.Version) {
			known = append(known, rev.Version)
		}
	}
	has := ""
	if len(known) > 0 {
		has = " (its newest are " + strings.Join(known, ", ") + ")"
	}
	return fmt.Errorf("the cluster has no catalog of the version %s%s; publish it with purlin package --channel none, and apply that", version, has)
}

// stable returns what the channel has, which is nothing in a new cluster.
func (r *Rollout) stable(ctx context.Context) (Catalog, error) {
	revisions, err := r.cluster.Revisions(ctx, LabelChannel, Stable)
	if len(revisions) == 0 {
		return Catalog{}, err
	}
	return revisions[len(revisions)-1].Catalog, err
}

// checkFollowers refuses a revision that another channel's claims would lose, since it can be in only one.
func (r *Rollout) checkFollowers(ctx context.Context, target Revision) error {
	if target.Channel == "" || target.Channel == Stable {
		return nil
	}
	claims, err := r.cluster.Claims(ctx)
	if i := slices.IndexFunc(claims, func(c Claim) bool { return c.Channel == target.Channel && c.Revision == target.Revision }); i >= 0 {
		return fmt.Errorf("%s is in the channel %s, where %s would lose it at the end of a rollout; publish it again with purlin package --channel none",
			target.Catalog, target.Channel, claims[i].key())
	}
	return err
}

// Pause stops any more claims from moving. Those that have moved go on to their end.
func (r *Rollout) Pause(ctx context.Context) (State, error) {
	return r.edit(ctx, func(s *State) error {
		switch s.Phase {
		case "":
			return ErrNone
		case Progressing, Paused:
			s.Phase = Paused
			return nil
		}
		return fmt.Errorf("the rollout of %s is %s, so there is nothing to pause", s.To, s.Phase)
	})
}

// Resume lets a rollout that is paused or stopped go on, with an adjusted plan. Run then judges its claims afresh.
func (r *Rollout) Resume(ctx context.Context, adjust func(*Plan)) (State, error) {
	return r.edit(ctx, func(s *State) error {
		switch {
		case s.Phase == "":
			return ErrNone
		case s.Phase.ended():
			return fmt.Errorf("the rollout of %s is %s, so there is nothing to resume", s.To, s.Phase)
		case !s.Phase.inWaves():
			return nil
		}
		s.Phase, s.Message = Progressing, ""
		return r.replan(ctx, s, Request{Adjust: adjust})
	})
}

// Undo records that each claim is to have what it had, and Run then does the work.
func (r *Rollout) Undo(ctx context.Context) (State, error) {
	return r.edit(ctx, func(s *State) error {
		switch s.Phase {
		case "":
			return ErrNone
		case Undoing, Undone:
			return nil
		}
		stable, err := r.stable(ctx)
		switch {
		case err != nil:
			return err
		case s.From.Revision == "":
			return fmt.Errorf("%s is the first version of the channel %s, so there is none to go back to", s.To, Stable)
		case s.Phase == Complete && stable != s.To:
			return fmt.Errorf("the channel %s has moved on to %s since the rollout of %s; to go back, give purlin rollout start the version", Stable, stable, s.To)
		case !s.Promoted:
			s.From = stable // If the channel was given another version meanwhile, that is what its claims get.
		}
		s.Phase, s.Message, s.TimedOut = Undoing, "", nil
		return nil
	})
}
