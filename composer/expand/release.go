package expand

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/graph"
)

// serves reports whether an entry is the app or a worker.
func (e *entry) serves() bool { return e.section == appField || e.section == workersField }

func (x *expansion) hasVerifier() bool {
	return slices.ContainsFunc(x.entries, func(e *entry) bool { return e.when() == verify })
}

// joinRollback puts the app, the workers and the CronJobs in one rollback, but for those that say rollout.rollback: false.
func (x *expansion) joinRollback() {
	if x.checked[rollbackField] != true {
		return
	}
	for _, e := range x.entries {
		if e.pods != nil && e.when() == "" && object(x.written(e), "rollout")[rollbackField] != false {
			e.node.Rollback, e.node.Joint, e.node.SharesRelease = true, true, true
		}
	}
	if !slices.ContainsFunc(x.entries, func(e *entry) bool { return e.node.Joint }) {
		x.problems.Add(specPath.Field(rollbackField), "has no app, worker or scheduled job to roll back; remove it")
	}
}

// linkVerifiers gives each Verify job its workloads. It must come after every edge is drawn: a job
// cannot verify what waits for it, and a canary cannot wait for a job that waits for its workload.
func (x *expansion) linkVerifiers() {
	waits := func(a, b *entry) bool {
		return x.reaches(a, func(e *entry) bool { return e == b }, map[*entry]bool{})
	}
	isVerifier := func(e *entry) bool { return e.when() == verify }
	for _, job := range x.entries {
		if !isVerifier(job) {
			continue
		}
		for _, w := range x.entries {
			if !w.serves() || x.reaches(w, isVerifier, map[*entry]bool{}) {
				continue
			}
			job.node.Verifies = append(job.node.Verifies, w.node.ID)
			job.node.SharesRelease, w.node.SharesRelease = true, true
			switch hasCanary := slices.ContainsFunc(w.node.Stages, func(s graph.Stage) bool { return s.Canary }); {
			case hasCanary && !waits(job, w):
				w.node.CanaryVerifiers = append(w.node.CanaryVerifiers, job.node.ID)
			case hasCanary && w.section == appField:
				x.problems.Add(job.path.Field("dependsOn"), "waits for app, so it could not verify the app's canary; remove that edge, which when: Verify does not need")
			}
		}
		if len(job.node.Verifies) == 0 {
			x.problems.Add(job.path.Field("when"), "has no app or worker to verify; add one that does not depend on this job, or use AfterRollout")
		}
	}
}
