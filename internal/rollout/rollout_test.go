package rollout

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/claim"
)

const (
	allMoved   = "dev/a:v1v2 dev/b:v1v2 prod/a:v1v2 prod/b:v1v2 staging/a:v1v2 staging/b:v1v2"
	devPinned  = "dev/a:v1v2* dev/b:v1v2* prod/a:v1 prod/b:v1 staging/a:v1 staging/b:v1"
	devAndBack = "dev/a:v1v2v1 dev/b:v1v2v1 prod/a:v1 prod/b:v1 staging/a:v1 staging/b:v1"
)

func bePhase(p Phase) OmegaMatcher { return HaveField("State.Phase", p) }

func TestWavesGoInOrderAndTheChannelFollows(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.roll("v2", func(p *Plan) { p.Parallel = 1 })).To(bePhase(Complete))
	w.Expect(w.histories()).To(Equal(allMoved))
	w.Expect(w.movedAt["dev/b"]).To(BeTemporally(">=", w.movedAt["dev/a"].Add(2*time.Second)))
	w.Expect(w.movedAt["staging/a"]).To(BeTemporally(">", w.movedAt["dev/b"].Add(time.Minute)))
	w.Expect(w.movedAt["prod/a"]).To(BeTemporally(">", w.movedAt["staging/b"].Add(time.Minute)))

	// Applying the old Composition again makes its revision the newest.
	w.revisions = append(w.revisions[1:], w.revisions[0])
	w.add("dev/new")
	w.Expect(w.histories()).To(Equal(allMoved + " dev/new:v2"))
	w.Expect(w.Start(w.ctx, request("v2"))).Error().To(MatchError(ErrCurrent))
}

func TestWhatStopsAWave(t *testing.T) {
	fate := func(key string, p claim.Phase) func(*world) { return func(w *world) { w.fates[key] = p } }
	for name, tc := range map[string]struct {
		before func(*world)
		why    string
	}{
		"Failed":       {fate("dev/b v2", claim.Failed), "it is Failed"},
		"Invalid":      {fate("dev/b v2", claim.Invalid), "it is Invalid"},
		"NeverReady":   {fate("dev/b v2", claim.Progressing), "not Ready after 30m"},
		"FailsInSoak":  {func(w *world) { w.after(30*time.Second, func() { w.fates["dev/b v2"] = claim.Degraded }) }, "it is Degraded"},
		"MadeWorse":    {func(w *world) { w.fates["dev/b v1"], w.fates["dev/b v2"] = claim.Failed, claim.Invalid }, "it is Invalid"},
		"NoneWasReady": {func(w *world) { w.fates["v1"], w.fates["v2"] = claim.Failed, claim.Failed }, "nothing shows that the version works"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tc.before(w)
			w.settle()
			r, err := w.roll("v2")
			w.Expect(r, err).To(bePhase(Stopped))
			w.Expect(r.With(Failed)).To(ContainElement(And(HaveField("Name", "b"), HaveField("Message", ContainSubstring(tc.why)))))
			w.Expect(w.histories()).To(Equal(devPinned))

			stoppedAt := w.clock
			w.Expect(w.drive(w.Resume(w.ctx, func(*Plan) {}))).To(bePhase(Stopped))
			w.Expect(w.clock).To(BeTemporally("~", stoppedAt, 5*time.Second), "a failure is not forgotten")
			w.Expect(w.drive(w.Undo(w.ctx))).To(bePhase(Undone))
			w.Expect(w.histories()).To(Equal(devAndBack))
		})
	}
}

func TestWhatDoesNotStopAWave(t *testing.T) {
	for name, before := range map[string]func(*world){
		"FailedBefore":  func(w *world) { w.fates["dev/b v1"], w.fates["dev/b v2"] = claim.Failed, claim.Failed },
		"InvalidBefore": func(w *world) { w.fates["dev/b v1"], w.fates["dev/b v2"] = claim.Invalid, claim.Failed },
		"StuckBefore":   func(w *world) { w.fates["dev/b v1"], w.fates["dev/b v2"] = claim.Progressing, claim.Progressing },
		"UnapprovedBefore": func(w *world) {
			w.fates["dev/b v1"], w.fates["dev/b v2"] = claim.AwaitingApproval, claim.AwaitingApproval
		},
		"EditedOncePassed":  func(w *world) { w.after(30*time.Second, func() { w.fates["dev/b v2"] = claim.AwaitingApproval }) },
		"APIServerRestarts": func(w *world) { w.failing = []error{errors.New("refused"), errConflict} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			before(w)
			w.settle()
			w.Expect(w.roll("v2")).To(bePhase(Complete))
			w.Expect(w.histories()).To(Equal(allMoved))
		})
	}
}

func TestAnExcuseCoversOnlyTheNodesThatWereUnready(t *testing.T) {
	s := State{To: catalogOf("v2"), Phase: Progressing}
	for name, tc := range map[string]struct {
		app  claim.NodeStatus
		want Standing
	}{
		"AsBefore":   {claim.NodeStatus{ID: "app", Phase: claim.Ready}, Excused},
		"HeldBehind": {claim.NodeStatus{ID: "app", Phase: claim.Held, Reason: claim.ReasonBlocked}, Excused},
		"BrokenToo":  {claim.NodeStatus{ID: "app", Phase: claim.Failed}, Failed},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := s.judge(Claim{
				Channel: Stable, Manual: true, Revision: "rev-v2", Version: "v2", Phase: claim.Failed,
				Mark:  &Mark{Revision: "rev-v2", Was: claim.Failed, Unready: []string{"infra.db"}},
				Nodes: []claim.NodeStatus{{ID: "infra.db", Phase: claim.Failed}, tc.app},
			})
			NewWithT(t).Expect(got).To(Equal(tc.want))
		})
	}
}

func TestTheBudgetIsForAllWaves(t *testing.T) {
	w := newWorld(t)
	w.fates["dev/a v2"], w.fates["staging/a v2"] = claim.Failed, claim.Failed
	w.Expect(w.roll("v2", budget(1))).To(And(bePhase(Stopped), HaveField("State.Wave", 1)))
	w.Expect(w.histories()).To(ContainSubstring("prod/a:v1 prod/b:v1 "))
	w.Expect(w.drive(w.Resume(w.ctx, budget(2)))).To(bePhase(Complete))
	w.Expect(w.histories()).To(Equal(allMoved))
}

func TestAFailureSparesTheRestOfItsWave(t *testing.T) {
	w := newWorld(t)
	w.fates["v2"] = claim.Failed
	w.Expect(w.roll("v2", func(p *Plan) { p.Parallel = 1 })).To(bePhase(Stopped))
	w.Expect(w.histories()).To(HavePrefix("dev/a:v1v2* dev/b:v1 "))
}

func TestAWaveWaits(t *testing.T) {
	for name, tc := range map[string]struct {
		fate    string
		phase   claim.Phase
		lasting time.Duration
		next    string
	}{
		"ForApprovalWithNoLimit": {"dev/a v2", claim.AwaitingApproval, 2 * time.Hour, "staging/a"},
		"ForAReleaseUnderWay":    {"dev/a v1", claim.Progressing, 10 * time.Minute, "dev/a"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.fates[tc.fate] = tc.phase
			w.settle()
			end := w.clock.Add(tc.lasting)
			w.after(tc.lasting, func() { w.fates[tc.fate] = claim.Progressing })
			w.after(tc.lasting+time.Minute, func() { clear(w.fates) })
			w.Expect(w.roll("v2", func(p *Plan) { p.Parallel = 1 })).To(bePhase(Complete))
			w.Expect(w.movedAt["dev/b"]).To(BeTemporally("<", end))
			w.Expect(w.movedAt[tc.next]).To(BeTemporally(">", end.Add(time.Minute-time.Second)))
		})
	}
}

func TestANewClaimJoinsItsWave(t *testing.T) {
	w := newWorld(t)
	w.onceMoved("staging/a", func() { w.add("dev/new"); w.add("prod/new") })
	w.Expect(w.roll("v2")).To(bePhase(Complete))
	w.Expect(w.histories()).To(Equal(allMoved + " dev/new:v1v2 prod/new:v1v2"))
	w.Expect(w.movedAt["dev/new"]).To(BeTemporally("<", w.movedAt["prod/a"]))
	w.Expect(w.movedAt["prod/new"]).To(Equal(w.movedAt["prod/a"]))
}

func TestWhatAPersonChoseIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.claim("staging/a").Manual, w.claim("prod/a").Channel, w.claim("prod/b").Paused = true, "canary", true
	w.onceMoved("staging/b", func() { w.claim("dev/a").Revision = "rev-v1" })
	w.add("prod/c")
	w.Expect(w.roll("v2")).To(bePhase(Complete))
	w.Expect(w.histories()).To(Equal("dev/a:v1v2v1* dev/b:v1v2 prod/a:v1 prod/b:v1 staging/a:v1* staging/b:v1v2 prod/c:v1v2"))
}

func TestAPinThatIsTakenOffIsAFailure(t *testing.T) {
	w := newWorld(t)
	w.onceMoved("dev/a", func() { w.claim("dev/a").Manual = false })
	r, err := w.roll("v2")
	w.Expect(r, err).To(bePhase(Stopped))
	w.Expect(r.With(Failed)).To(ConsistOf(HaveField("Message", ContainSubstring("remove spec.crossplane.compositionUpdatePolicy"))))
	w.Expect(w.drive(w.Resume(w.ctx, func(*Plan) {}))).To(bePhase(Complete))
}

func TestPause(t *testing.T) {
	w := newWorld(t)
	w.onceMoved("dev/a", func() { w.Expect(w.Pause(w.ctx)).To(HaveField("Phase", Paused)) })
	w.Expect(w.roll("v2")).Error().To(MatchError(errTooLong))
	w.clock = time.Unix(0, 0)
	w.Expect(w.histories()).To(Equal(devPinned))
	w.Expect(w.Start(w.ctx, request("v2"))).To(HaveField("Phase", Paused), "a Job that starts again does not resume it")
	w.Expect(w.drive(w.Resume(w.ctx, func(*Plan) {}))).To(bePhase(Complete))
	w.Expect(w.histories()).To(Equal(allMoved))
}

func TestAProcessMayDieAfterAnyWrite(t *testing.T) {
	for name, tc := range map[string]struct {
		undo bool
		want string
	}{
		"Forwards": {false, allMoved},
		"AndBack":  {true, strings.ReplaceAll(allMoved, "v2", "v2v1")},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			deaths := 0
			finish := func(s State, err error) {
				for w.Expect(err).NotTo(HaveOccurred()); ; deaths++ {
					var ctx context.Context
					ctx, w.die = context.WithCancel(w.ctx)
					w.writesLeft = 1
					_, err := w.Run(ctx, s, func(*Report, error) {})
					if w.die(); !errors.Is(err, context.Canceled) {
						w.Expect(err).NotTo(HaveOccurred())
						return
					}
					w.settle()
				}
			}
			if finish(w.Start(w.ctx, request("v2"))); tc.undo {
				finish(w.Undo(w.ctx))
			}
			w.Expect(deaths).To(BeNumerically(">", 15))
			w.Expect(w.histories()).To(Equal(tc.want))
		})
	}
}

func TestUndoAtAnyMoment(t *testing.T) {
	for seconds := range 30 {
		w := newWorld(t)
		w.after(time.Duration(seconds)*time.Second, func() { w.Expect(w.Undo(w.ctx)).Error().NotTo(HaveOccurred()) })
		r, err := w.roll("v2", func(p *Plan) { p.Soak.Duration = time.Second })
		if w.Expect(err).NotTo(HaveOccurred()); r.Phase == Complete {
			w.hooks = nil
			r, err = w.drive(w.Undo(w.ctx))
		}
		w.Expect(r, err).To(bePhase(Undone))
		w.add("dev/new")
		w.Expect(strings.Fields(w.histories())).To(HaveEach(MatchRegexp(`:v1(v2v1)?$`)), "after %d s", seconds)
	}
}

func TestOneRolloutAtATime(t *testing.T) {
	replacing := func(version string) Request {
		req := request(version)
		req.Replace = true
		return req
	}
	w := newWorld(t)
	var next State
	w.onceMoved("dev/b", func() {
		w.Expect(w.Start(w.ctx, request("v3"))).Error().To(MatchError(ContainSubstring("the rollout of v2 is Progressing")))
		next, _ = w.Start(w.ctx, replacing("v3"))
	})
	w.fates["dev/a v2"], w.fates["dev/a v3"] = claim.Failed, claim.Failed
	w.Expect(w.roll("v2")).Error().To(MatchError(errReplaced))
	w.Expect(w.drive(next, nil)).To(bePhase(Stopped), "what v2 broke is no excuse for v3")

	// This is what reverting the commit asks for.
	w.Expect(w.drive(w.Start(w.ctx, replacing("v1")))).To(bePhase(Undone))
	w.Expect(w.histories()).To(Equal(strings.ReplaceAll(devAndBack, "v2", "v2v3")))
}

func TestBackToAnOlderVersionInWaves(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.roll("v2")).To(bePhase(Complete))
	w.Expect(w.roll("v1")).To(bePhase(Complete))
	w.Expect(w.histories()).To(Equal(strings.ReplaceAll(allMoved, "v2", "v2v1")))
}

func TestAChannelThatMovesStopsIt(t *testing.T) {
	w := newWorld(t)
	w.onceMoved("dev/b", func() { w.revisions[2].Channel = Stable })
	w.Expect(w.roll("v2")).To(And(bePhase(Stopped), HaveField("State.Message", ContainSubstring("was given v3 meanwhile"))))
	w.Expect(w.drive(w.Undo(w.ctx))).To(bePhase(Undone))
	w.Expect(strings.Fields(w.histories())).To(HaveEach(HaveSuffix("v3")))
}

func TestANewClusterNeedsNoWaves(t *testing.T) {
	w := newWorld(t)
	w.claims, w.revisions = nil, w.revisions[1:2]
	w.Expect(w.roll("v2", func(p *Plan) { p.Waves = []Wave{{"not-there-yet"}} })).To(bePhase(Complete))
	w.add("dev/new")
	w.Expect(w.histories()).To(Equal("dev/new:v2"))
	w.Expect(w.Undo(w.ctx)).Error().To(MatchError(ContainSubstring("none to go back to")))
}

func TestARefusalEndsTheRun(t *testing.T) {
	w := newWorld(t)
	w.failing = []error{apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))}
	w.Expect(w.roll("v2")).Error().To(MatchError(apierrors.IsForbidden, "IsForbidden"))
}

func TestStartRefuses(t *testing.T) {
	waves := func(waves ...Wave) Request { return request("v2", func(p *Plan) { p.Waves = waves }) }
	for name, tc := range map[string]struct {
		req Request
		why string
	}{
		"UnknownVersion": {request("v9"), "no catalog of the version v9 (its newest are v4, v3, v2, v1)"},
		"Unusable":       {request("v3"), "cannot be used: no such function"},
		"Followed":       {request("v4"), "where dev/a would lose it"},
		"NoWaves":        {waves(), "say which namespaces go first"},
		"Misspelt":       {waves(Wave{"dve", "empty"}), `wave 1 has "dve"`},
		"Shadowed":       {waves(Wave{"*"}, Wave{"prod"}), `wave 2 has "prod"`},
		"BadPattern":     {waves(Wave{"[a"}), "no pattern"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.revisions[2].Unusable = "no such function"
			w.revisions, w.claim("dev/a").Channel = append(w.revisions, Revision{Catalog: catalogOf("v4"), Channel: "canary"}), "canary"
			w.settle()
			w.Expect(w.Start(w.ctx, tc.req)).Error().To(MatchError(ContainSubstring(tc.why)))
			w.Expect(w.Status(w.ctx)).Error().To(MatchError(ErrNone))
		})
	}
}
