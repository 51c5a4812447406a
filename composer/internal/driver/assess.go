package driver

import (
	"cmp"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/internal/health"
)

// ReasonDeadlineExceeded is an object that has taken longer than it may.
const ReasonDeadlineExceeded = "DeadlineExceeded"

// FailedApply is the verdict on a node whose plan was approved, and failed.
func FailedApply(cause string) health.Verdict {
	return health.Verdict{State: health.Failed, Reason: "ApplyFailed", Message: "failed to apply", Cause: cause}
}

// Worst returns the verdict on a step's worst object, and fails one that is
// past the node's timeout. refine, if it is set, adds what the object alone cannot tell.
func Worst(v View, n *Node, s Step, refine func(*Object, health.Verdict) health.Verdict) health.Verdict {
	var worst health.Verdict
	for _, o := range s.Objects {
		verdict := v.Health(o, s.Passed)
		if refine != nil {
			verdict = refine(o, verdict)
		}
		if verdict.State != health.Healthy && !s.Passed {
			verdict.Cause = cmp.Or(missingInput(v, o), verdict.Cause)
		}
		if limit := n.Timeout + s.Pause; n.Timeout > 0 && overdue(v, o, verdict, s.Passed, limit) {
			verdict = health.Verdict{State: health.Failed, Reason: ReasonDeadlineExceeded, Message: "is not healthy after " + short(limit), Cause: verdict.Cause}
		}
		if verdict.State > worst.State || verdict.State == worst.State && worst.Message == "" {
			worst = verdict
		}
	}
	return worst
}

// overdue reports whether an object has been on its way for longer than a limit.
// One that has passed is so only if it says when it stopped being healthy.
func overdue(clock health.Clock, o *Object, verdict health.Verdict, passed bool, limit time.Duration) bool {
	if verdict.State != health.Working && verdict.State != health.Unavailable || passed && verdict.Since.IsZero() {
		return false
	}
	start := o.Live.AppliedAt()
	if verdict.Since.After(start) {
		start = verdict.Since
	}
	return !start.IsZero() && clock.Elapsed(start, limit)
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
