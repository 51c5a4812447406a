package job

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A job that verifies workloads runs once for each subject: a canary step, or their finished release.

var serviceKind = claim.ObjectRef{APIVersion: "v1", Kind: "Service"}

// Standing implements driver.Participant.
func (Driver) Standing(v driver.View, n *driver.Node) driver.Standing {
	asReleased := edition.Select(n.Node, releasedEdition(n), func(*graph.Node) bool { return true })
	return driver.Standing{
		Attempt: attemptAt(v, n, driver.RunOf(v.Graph(), asReleased)),
		Verdict: func(subject string) health.Verdict { return verdictOn(v, n, subject) },
	}
}

func runFor(definition, subject string) string {
	if subject == "" {
		return definition
	}
	return digest.Of(driver.DigestDigits, definition, subject)
}

func verdictOn(v driver.View, n *driver.Node, subject string) health.Verdict {
	_, run := define(v, n, subject)
	if receipt := n.Newest(receiptKey); receipt != nil && receipt.Record.Run == run {
		return health.Verdict{}
	}
	if kept := keptRun(v, n, run, attemptAt(v, n, run)); kept != nil {
		return withRemedy(v, n, kept, v.Health(kept, false))
	}
	return health.Verdict{State: health.Working}
}

// verify targets the run for a canary step that waits for one, or else for the finished release.
// The first kind is left as soon as it has succeeded, so only the last lets the node pass.
func verify(v driver.View, n *driver.Node) (driver.Step, *driver.Finding) {
	var unfinished, live []string
	var next *driver.Node
	for _, id := range n.Verifies {
		w := v.Node(id)
		if !w.Standing.Passed {
			unfinished = append(unfinished, id)
		}
		if w.Standing.Canary == nil || !slices.Contains(w.CanaryVerifiers, n.ID) {
			continue
		}
		subject := driver.SubjectOf(w, *w.Standing.Canary)
		_, run := define(v, n, subject)
		if live = append(live, run); next == nil && verdictOn(v, n, subject).State != health.Healthy {
			next = w
		}
	}
	if len(unfinished) == 0 {
		subject := driver.FinalSubject(v, n)
		if wait := awaitProxies(v, n, subject, n.Verifies...); wait != nil {
			return driver.Step{}, wait
		}
		return target(v, n, subject, nil)
	}
	if next == nil {
		return driver.Step{}, new(driver.Waiting(claim.ReasonBlocked, "waits for the release of "+unfinished[0]))
	}
	subject := driver.SubjectOf(next, *next.Standing.Canary)
	if wait := awaitProxies(v, n, subject, next.ID); wait != nil {
		return driver.Step{}, wait
	}
	s, stop := target(v, n, subject, aimAtCanary(v, n, next))
	for _, o := range n.Existing {
		if o.Record.Naming == graph.ByRun && !slices.Contains(live, o.Record.Run) && v.Health(o, false).State == health.Healthy {
			s.Displaces = append(s.Displaces, o)
		}
	}
	return s, stop
}

// awaitProxies holds back a run that has not begun. Sooner, it could be refused a connection and fail a good release.
func awaitProxies(v driver.View, n *driver.Node, subject string, workloads ...string) *driver.Finding {
	i := slices.IndexFunc(workloads, func(id string) bool {
		propagating := v.Node(id).Standing.Propagating
		return propagating != nil && propagating()
	})
	if i < 0 {
		return nil
	}
	_, run := define(v, n, subject)
	if slices.ContainsFunc(n.Existing, func(o *driver.Object) bool { return o.Record.Run == run }) {
		return nil
	}
	return new(driver.Waiting("Verifying", "waits for proxies to learn of the pods of "+workloads[i]))
}

// aimAtCanary has a run find the canary's own Service under the workload's host name.
// By the workload's Service, most of its requests would reach the old version.
func aimAtCanary(v driver.View, n, workload *driver.Node) func(*driver.Object) {
	objects := workload.Standing.Canary.Objects
	i := slices.IndexFunc(objects, func(o *driver.Object) bool { return driver.Is(serviceKind, o.Ref) })
	if i < 0 || len(n.Peers) > 0 { // On a peer, that address means nothing.
		return nil
	}
	host, ip := strings.TrimSuffix(objects[i].Ref.Name, "-canary"), objects[i].Live.Text("spec", "clusterIP")
	qualified := host + "." + v.Namespace()
	return func(o *driver.Object) {
		if !driver.Is(jobKind, o.Ref) || ip == "" {
			return
		}
		job := o.Decode()
		aliases, _ := job.Get("spec", "template", "spec", "hostAliases").([]any)
		alias := map[string]any{"ip": ip, "hostnames": []string{host, qualified, qualified + ".svc", qualified + ".svc.cluster.local"}}
		job.Set(append(aliases, alias), "spec", "template", "spec", "hostAliases")
		o.Manifest = string(ref.Marshal(job))
	}
}
