package expand

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// pullAllowance is what a default deadline leaves for scheduling and pulling, beside what the probes allow.
	pullAllowance = 5 * time.Minute
	// mostBatches is how many rounds of new pods a rollout takes when it surges by a quarter.
	mostBatches = 4
	// longestDeadline is the most that the format of a duration takes.
	longestDeadline = 168 * time.Hour

	// Kubernetes' defaults for a probe.
	probePeriodSeconds    = 10
	probeFailureThreshold = 3
)

// coverSlowStart lengthens a deadline that the claim does not set, so that no release fails while its probes still wait.
func (x *expansion) coverSlowStart(e *entry) {
	deadline, err := time.ParseDuration(e.pods.Rollout.Deadline)
	if err != nil || object(x.written(e), "rollout")["deadline"] != nil {
		return
	}
	needed := min(time.Duration(batches(e))*startAllowance(e)+pullAllowance, longestDeadline)
	if needed > max(deadline, pullAllowance) {
		e.pods.Rollout.Deadline = fmt.Sprintf("%ds", needed/time.Second)
		object(e.data, "rollout")["deadline"] = e.pods.Rollout.Deadline
	}
}

// startAllowance returns how long the probes let one pod take to start.
func startAllowance(e *entry) time.Duration {
	var probes map[string]struct{ InitialDelaySeconds, PeriodSeconds, FailureThreshold int64 }
	convert(e.data["probes"], &probes)
	seconds := probes["readiness"].InitialDelaySeconds
	if p, ok := probes["startup"]; ok {
		seconds = max(seconds, p.InitialDelaySeconds+cmp.Or(p.PeriodSeconds, probePeriodSeconds)*cmp.Or(p.FailureThreshold, probeFailureThreshold))
	}
	return time.Duration(min(seconds, int64(longestDeadline/time.Second))) * time.Second
}

// batches returns how many times over a release may have to wait for pods to start.
func batches(e *entry) int {
	if object(e.data, "rollout")["strategy"] == "Recreate" {
		return 1
	}
	most, _ := e.data["replicas"].(float64)
	for _, s := range spellingsOf(e)["replicas"] {
		replicas, _ := s.value.(float64)
		most = max(most, replicas)
	}
	return min(max(int(most), 1), mostBatches)
}
