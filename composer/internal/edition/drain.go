package edition

import "encoding/json"

const (
	// drainSeconds is long enough for kube-proxy and the usual ingress controllers to drop an endpoint.
	drainSeconds = 5
	// graceSeconds is Kubernetes' default for terminationGracePeriodSeconds.
	graceSeconds = 30
)

// drain keeps a stopping pod serving until no proxy sends it requests any more.
// It is the default of rollout.drain: the template handles a value that is given.
//
// Sidecars need no hook, since the kubelet stops them after the main container.
// Under Recreate no other pod takes the requests, and waiting only delays the next.
func drain(w Workload, p *pod) {
	if w.Spec.Get("rollout", "drain") != nil || p.owner.Text("apiVersion") != "apps/v1" || p.owner.Text("spec", "strategy", "type") == "Recreate" {
		return
	}
	drains := false
	for _, c := range p.spec.List("containers") {
		if len(c.List("ports")) > 0 && c.Get("lifecycle", "preStop") == nil {
			c.Set(drainSeconds, "lifecycle", "preStop", "sleep", "seconds")
			drains = true
		}
	}
	if !drains {
		return
	}
	// The hook counts against the grace period, all of which is meant for the process.
	grace := int64(graceSeconds)
	if given, ok := p.spec["terminationGracePeriodSeconds"].(json.Number); ok {
		grace, _ = given.Int64() // The API server refuses any other number.
	}
	p.spec["terminationGracePeriodSeconds"] = grace + drainSeconds
}
