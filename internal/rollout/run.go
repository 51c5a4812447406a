package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/purlin-dev/purlin/composer/claim"
)

const (
	// interval is the least time between two looks.
	interval = time.Second
	// cacheLag is how long Crossplane is given to see a channel's new revision. A claim that was unpinned
	// before that would go back to the old one for a moment.
	cacheLag = 5 * time.Second
	// patience is how long requests may fail on end.
	patience = 5 * time.Minute
)

var errReplaced = errors.New("another rollout has taken its place; purlin rollout status shows that one")

// A run is one process's work on a rollout. What it remembers only shortens waits.
type run struct {
	*Rollout
	// to is the rollout's version, by which another that replaces it is noticed.
	to Catalog
	// phase and wave are what the rest is about.
	phase Phase
	wave  int
	// since is when each claim was first seen Progressing, of those that are.
	since map[string]time.Time
	// passed holds the claims that were seen Ready. One that its team then edits does not hold its wave.
	passed map[string]bool
	// pinned holds the claims that it has pinned.
	pinned map[string]bool
	// soakEnd is zero until the wave has passed.
	soakEnd time.Time
}

// Run drives a rollout until it is Complete, Stopped or Undone, and waits while it is Paused.
// It calls observe after each look, with a report or with an error that it will try to outlast.
func (r *Rollout) Run(ctx context.Context, s State, observe func(*Report, error)) (*Report, error) {
	w := &run{Rollout: r, to: s.To}
	for lastGood := r.now(); ; {
		began := r.now()
		report, done, err := w.step(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil && done:
			return report, nil
		case err == nil:
			lastGood = r.now()
			observe(report, nil)
		case permanent(err) || r.now().Sub(lastGood) > patience:
			return nil, err
		case !apierrors.IsConflict(err):
			observe(nil, err)
		}
		// A large fleet takes long to list, and should not be listed all the time.
		if err := r.sleep(ctx, max(interval, min(r.now().Sub(began), 10*interval))); err != nil {
			return nil, err
		}
	}
}

func permanent(err error) bool {
	return errors.Is(err, errReplaced) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// step looks once and does what is due. It is done only on a phase that it read, so it also tidies up after another process.
func (w *run) step(ctx context.Context) (report *Report, done bool, err error) {
	r, err := w.Status(ctx)
	if errors.Is(err, ErrNone) || err == nil && r.To != w.to {
		err = errReplaced
	}
	if err != nil {
		return nil, false, err
	}
	if r.Phase != w.phase {
		w.since, w.passed, w.pinned = map[string]time.Time{}, map[string]bool{}, map[string]bool{}
	}
	if r.Phase != w.phase || r.Wave != w.wave {
		w.phase, w.wave, w.soakEnd = r.Phase, r.Wave, time.Time{}
	}
	switch r.Phase {
	case Progressing:
		err = w.progress(ctx, r)
	case Promoting:
		err = w.promote(ctx, r)
	case Undoing:
		err = w.undo(ctx, r)
	case Complete, Undone:
		return r, true, w.unmark(ctx, r)
	case Stopped:
		return r, true, nil
	}
	return r, false, err
}

// save stores a change to the state that a report was made from, and leaves the report as it is.
func (w *run) save(ctx context.Context, r *Report, change func(*State)) error {
	s := r.State
	change(&s)
	return w.cluster.Save(ctx, &s)
}

// overdue notes the claims that are on their way, and returns those that have been so for too long.
func (w *run) overdue(r *Report) []string {
	var late []string
	for _, c := range r.Claims {
		key, busy := c.claim.key(), c.claim.Phase == claim.Progressing
		if c.Standing != Moving && (c.Standing != Pending || !busy || c.Wave > r.Wave) {
			delete(w.since, key)
		} else if w.since[key].IsZero() {
			w.since[key] = w.now()
		}
		stillLate := slices.Contains(r.TimedOut, key) && c.Standing != Ready && c.Standing != Skipped && (busy || !c.claim.at(r.Wanted()))
		if stillLate || c.Standing == Moving && w.tooLong(r, c) {
			late = append(late, key)
		}
	}
	return late
}

func (w *run) tooLong(r *Report, c ClaimReport) bool {
	since := w.since[c.claim.key()]
	return !since.IsZero() && w.now().Sub(since) >= r.ClaimTimeout.Duration
}

// Wanted returns the catalog that claims are on their way to.
func (s State) Wanted() Catalog {
	if s.Phase == Undoing || s.Phase == Undone {
		return s.From
	}
	return s.To
}

func (w *run) progress(ctx context.Context, r *Report) error {
	if late := w.overdue(r); !slices.Equal(late, r.TimedOut) {
		return w.save(ctx, r, func(s *State) { s.TimedOut = late })
	}
	if unpinned := w.unpinned(r); len(unpinned) > 0 {
		return w.move(ctx, r, unpinned)
	}
	if failed := r.With(Failed); len(failed) > r.MaxFailures {
		return w.stop(ctx, r, fmt.Sprintf("%d failed, and the budget is %d", len(failed), r.MaxFailures))
	}
	due, open := w.due(r)
	if open == 0 && w.soakEnd.IsZero() {
		if w.soakEnd = w.now(); r.Count(r.Wave, Ready, Moving, Failed) > 0 {
			w.soakEnd = w.soakEnd.Add(r.Soak.Duration)
		}
	}
	// A claim that was made during the soak is moved and waited for, but does not begin it again.
	advance := open == 0 && !w.now().Before(w.soakEnd)
	if len(due) == 0 && !advance {
		return nil
	}
	switch stable, err := w.stable(ctx); {
	case err != nil:
		return err
	case stable != r.From:
		return w.stop(ctx, r, fmt.Sprintf("the channel %s was given %s meanwhile, and the claims that had not moved have that; undo this rollout, and start it again", Stable, stable))
	case len(due) > 0:
		return w.move(ctx, r, due)
	case r.Wave+1 < r.WaveCount():
		return w.save(ctx, r, func(s *State) { s.Wave++ })
	}
	return w.save(ctx, r, func(s *State) { s.Wave, s.Phase, s.Promoted, s.TimedOut = len(s.Waves)+1, Promoting, true, nil })
}

// unpinned returns the claims whose pin was taken off before this run, for one more try: the cause may be gone.
func (w *run) unpinned(r *Report) []Claim {
	var claims []Claim
	for _, c := range r.With(Failed) {
		if !c.claim.Manual && !w.pinned[c.claim.key()] {
			claims = append(claims, c.claim)
		}
	}
	return claims
}

func (w *run) stop(ctx context.Context, r *Report, why string) error {
	return w.save(ctx, r, func(s *State) { s.Phase, s.Message = Stopped, why })
}

// due returns the claims to move now, and counts those that the wave waits for.
// Those of earlier waves that were made since are moved too, but they hold nothing up.
func (w *run) due(r *Report) (due []Claim, open int) {
	room := r.Parallel
	for _, c := range r.Claims {
		key := c.claim.key()
		w.passed[key] = w.passed[key] && c.Standing != Pending || c.Standing == Ready
		switch {
		case c.Wave > r.Wave || w.passed[key]:
			continue
		case c.Standing == Moving && c.Wave == r.Wave:
			room--
		// A release that is under way ends first, so that its outcome is not put down to the catalog.
		case c.Standing == Pending && (c.claim.Phase != claim.Progressing || c.claim.Paused || c.claim.Mark != nil || w.tooLong(r, c)):
			due = append(due, c.claim)
		}
		if c.Wave == r.Wave && (c.Standing == Pending || c.Standing == Moving || c.Standing == AwaitingApproval) {
			open++
		}
	}
	return due[:min(len(due), max(room, 0))], open
}

func (w *run) move(ctx context.Context, r *Report, claims []Claim) error {
	for _, c := range claims {
		// A pause or an undo may have come since the look.
		if s, err := w.cluster.State(ctx); err != nil || s.ResourceVersion != r.ResourceVersion {
			return err
		}
		switch err := w.cluster.Pin(ctx, c, c.markFor(r.To.Revision)); {
		case err == nil:
			w.pinned[c.key()] = true
			delete(w.since, c.key())
		case !apierrors.IsConflict(err) && !apierrors.IsNotFound(err):
			return err
		}
	}
	return nil
}

// promote makes the version the channel's, and then takes off the pins, which changes nothing for any claim.
func (w *run) promote(ctx context.Context, r *Report) error {
	if err := w.assign(ctx, r.To); err != nil {
		return err
	}
	if err := w.sleep(ctx, cacheLag); err != nil {
		return err
	}
	// An undo may have come meanwhile.
	if s, err := w.cluster.State(ctx); err != nil || s.ResourceVersion != r.ResourceVersion {
		return err
	}
	if err := w.unmark(ctx, r); err != nil {
		return err
	}
	return w.save(ctx, r, func(s *State) { s.Phase = Complete })
}

// assign leaves one revision in the channel. Crossplane makes a revision the newest whenever its Composition is applied
// again, so any other that stayed could take the whole fleet. The newest leaves last, so that no claim sees one between.
func (w *run) assign(ctx context.Context, catalog Catalog) error {
	members, err := w.cluster.Revisions(ctx, LabelChannel, Stable)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(members, func(m Revision) bool { return m.Revision == catalog.Revision }) {
		if err := w.cluster.SetChannel(ctx, catalog.Revision, Stable); err != nil {
			return err
		}
	}
	for _, m := range members {
		if m.Revision == catalog.Revision {
			continue
		}
		if err := w.cluster.SetChannel(ctx, m.Revision, ""); err != nil {
			return err
		}
	}
	return nil
}

func (w *run) unmark(ctx context.Context, r *Report) error {
	for _, c := range r.Claims {
		if c.claim.Mark == nil {
			continue
		}
		if err := w.cluster.Unmark(ctx, c.claim); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// undo takes every claim back at once. The marks stay until the end, to say which claims to wait for.
func (w *run) undo(ctx context.Context, r *Report) error {
	if r.Promoted {
		if err := w.assign(ctx, r.From); err != nil {
			return err
		}
	}
	for _, c := range r.Claims {
		if !c.claim.Pinned() {
			continue
		}
		if err := w.cluster.Unpin(ctx, c.claim); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	if late := w.overdue(r); !slices.Equal(late, r.TimedOut) {
		return w.save(ctx, r, func(s *State) { s.TimedOut = late })
	}
	if len(r.With(Moving)) > 0 {
		return nil
	}
	return w.save(ctx, r, func(s *State) { s.Phase = Undone })
}
