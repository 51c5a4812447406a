package workload

import (
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// startAtMinimum stands in for an autoscaler that has yet to raise a Deployment to its
// minimum, so that the release does not pass with fewer pods. One that was stopped by hand stays so.
func startAtMinimum(v driver.View, s *driver.Step) {
	i := slices.IndexFunc(s.Objects, func(o *driver.Object) bool { return driver.Is(autoscalerKind, o.Ref) })
	for _, o := range s.Objects {
		was := v.Existing(o.Ref)
		if i < 0 || !o.Autoscaled || was != nil && was.Record.Revision == s.Revision {
			continue
		}
		replicas := int64(1)
		if was != nil {
			replicas = was.Live.Int("spec", "replicas")
		}
		if least := s.Objects[i].Decode().Int("spec", "minReplicas"); replicas > 0 && replicas < least {
			o.Record.Replicas = least
		}
	}
}

// carryReplicas keeps the replicas of a Deployment that is being handed to an
// autoscaler, until that takes the field. To give it up would reset it to one.
func carryReplicas(next, was *driver.Object, _ string) {
	replicas := was.Live.Int("spec", "replicas")
	if !next.Autoscaled || replicas <= 1 {
		return
	}
	if was.Record.Replicas == replicas || was.Manifest != next.Manifest && was.Decode().Get("spec", "replicas") != nil {
		next.Record.Replicas = max(next.Record.Replicas, replicas)
	}
}

func steerReplicas(r *driver.Record, manifest resource.Object) {
	if r.Replicas > 0 {
		manifest.Set(float64(r.Replicas), "spec", "replicas")
	}
}
