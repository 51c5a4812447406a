package release

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// assess sets a target's verdict, which is that of its worst object, and
// whether it has passed.
func (p *pass) assess(n *node, t *target) {
	final := t.stage == 0 && t.failure == nil
	for _, o := range t.objects {
		if was := p.existing[o.key]; was != nil {
			o.live = was.live
		}
	}
	if o := p.unreleased(t); o != nil {
		t.verdict = p.releasing(n, t, o)
		return
	}
	// The status may know of a later release than our read of the objects does.
	if final && n.prior.Revision != "" && n.prior.Revision != t.revision {
		t.verdict = p.releasing(n, t, nil)
		return
	}
	t.latch = latch(t.revision, t.serial, t.objects)
	latched := final && n.prior.Passed == t.latch
	for _, o := range t.objects {
		if v := p.judge(n, t, o, latched); v.State > t.verdict.State || v.State == t.verdict.State && t.verdict.Message == "" {
			t.verdict = v
		}
	}
	if name := n.missingOutput(); final && name != "" && t.verdict.State == health.Healthy {
		t.verdict = health.Verdict{State: health.Failed, Reason: "OutputMissing", Message: fmt.Sprintf("has no value for its output %q", name)}
	}
	t.passed = latched || final && t.verdict.State == health.Healthy
}

// latch identifies one release of particular objects. It leaves out their
// generations, which an autoscaler, an approval or a retention change raises.
func latch(revision string, serial int, objects []*object) string {
	var uids []string
	for _, o := range objects {
		if o.record.anchors() {
			uids = append(uids, o.live.UID())
		}
	}
	slices.Sort(uids)
	return digest.Of(revisionDigits, append(uids, revision, strconv.Itoa(serial))...)
}

// unreleased returns an object of the target that the cluster does not show yet.
// A stage's supporting objects need only be there.
func (p *pass) unreleased(t *target) *object {
	for _, o := range t.objects {
		was := p.existing[o.key]
		if was == nil || was.intent != o.intent {
			return o
		}
		if (t.stage == 0 || o.record.anchors()) && (was.record.Revision != t.revision || was.record.Serial != t.serial) {
			return o
		}
	}
	return nil
}

// releasing explains a target that is on its way. Crossplane does not tell a
// function that an object was refused, but it does tell the claim.
func (p *pass) releasing(n *node, t *target, o *object) health.Verdict {
	if synced := p.Claim.Condition("Synced"); o != nil && n.prior.Revision == t.revision && synced.Text("status") == "False" {
		if slices.Contains(strings.FieldsFunc(synced.Text("message"), func(r rune) bool { return r == ' ' || r == ',' }), o.key) {
			return health.Verdict{State: health.Failed, Reason: "NotAccepted", Message: "has a " + o.ref.String() + " that the API server refuses; the claim's events say why"}
		}
	}
	return health.Verdict{State: health.Working, Reason: "Releasing", Message: "is being released"}
}

// judge adds to an object's health what the object alone cannot tell.
func (p *pass) judge(n *node, t *target, o *object, latched bool) health.Verdict {
	v := health.Of(o.live, o.rule)
	if !o.record.anchors() && v.State == health.Healthy {
		return v
	}
	switch {
	case health.Is(health.Offloading, o.ref):
		v = p.judgeOffloading(o.live, v)
	case v.State == health.Working && !latched && health.Is(health.Terraform, o.ref):
		// tofu-controller reports this only in its log.
		account := claim.ObjectRef{APIVersion: "v1", Kind: "ServiceAccount", Name: o.live.Text("spec", "serviceAccountName")}
		if found, answered := p.get(account); answered && found == nil {
			return health.Verdict{State: health.Failed, Reason: "RunnerMissing", Message: "cannot run, as this namespace has no " + account.String() + "; ask the platform team for it"}
		}
	case v.Partial && latched && o.autoscaled:
		v.State = health.Working
	case v.State != health.Healthy && !latched:
		v.Cause = cmp.Or(p.missingInput(o), v.Cause)
	}
	if v.State != health.Working && v.State != health.Unavailable || n.Timeout == 0 || latched && v.Since.IsZero() {
		return v
	}
	start := o.live.AppliedAt()
	if v.Since.After(start) {
		start = v.Since
	}
	if limit := n.Timeout + t.pause; !start.IsZero() && p.Now.Sub(start) > limit {
		return health.Verdict{State: health.Failed, Reason: "DeadlineExceeded", Message: "is not healthy after " + short(limit), Cause: v.Cause}
	}
	return v
}

// short writes 1h0m0s as 1h.
func short(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
