package appimport

import (
	"cmp"
	"strings"
)

func (m *manifests) workload(o, spec *field) *workload {
	w := m.add(nameOf(o), o)
	m.pods[w] = labelsOf(spec.get("template", "metadata", "labels"))
	m.name = cmp.Or(m.name, m.pods[w]["app.kubernetes.io/instance"])
	return w
}

func (m *manifests) longRunning(o *field) *workload {
	spec := o.get("spec")
	w := m.workload(o, spec)
	if !spec.get("replicas").is("1") {
		carry(w.spec, nil, spec, "replicas")
	}
	m.pod(w, spec)
	return w
}

func (m *manifests) deployment(o *field) {
	w, strategy := m.longRunning(o), o.get("spec", "strategy")
	if strategy.get("type").text() == "Recreate" {
		set(w.spec, "Recreate", "rollout", "strategy")
	}
	carry(w.spec, []string{"rollout"}, strategy.get("rollingUpdate"), "maxSurge", "maxUnavailable")
	if seconds := o.get("spec", "progressDeadlineSeconds").text(); seconds != "" {
		set(w.spec, seconds+"s", "rollout", "deadline")
	}
}

func (m *manifests) statefulSet(o *field) {
	t, _ := serverTypeOf(m.longRunning(o))
	spec := o.get("spec")
	spec.get("updateStrategy", "type").is("RollingUpdate")
	spec.get("podManagementPolicy").is("Parallel")
	if t != nil {
		return
	}
	if len(spec.get("volumeClaimTemplates").list()) == 0 {
		m.note(o.place(), "became a Deployment, since it has no volume for each pod; its pods' names are no longer fixed")
	}
	m.leaveOut(spec.get("serviceName"), "the pods of a workload with perPod volumes are found under <name>-pods")
}

func (m *manifests) run(o, spec *field) *workload {
	w := m.workload(o, spec)
	w.job = true
	const kubernetesRetries = 6
	w.spec["retries"] = cmp.Or(spec.get("backoffLimit").take(), any(kubernetesRetries))
	if seconds := spec.get("activeDeadlineSeconds").text(); seconds != "" {
		w.spec["timeout"] = seconds + "s"
	} else {
		m.note(o.place(), "had no deadline, and a run now has an hour; set timeout for more")
	}
	m.pod(w, spec)
	return w
}

func (m *manifests) job(o *field) {
	hook := o.get("metadata", "annotations", "helm.sh/hook")
	when := "Once"
	switch events := hook.peek(); {
	case strings.Contains(events, "pre-upgrade"):
		when = "BeforeRollout"
	case strings.Contains(events, "post-upgrade"):
		when = "AfterRollout"
	case events != "" && !strings.Contains(events, "-install"):
		m.leaveOut(o, "no job of a claim runs at the time of this hook")
		return
	}
	hook.take()
	m.run(o, o.get("spec")).spec["when"] = when
}

func (m *manifests) cronJob(o *field) {
	spec := o.get("spec")
	if spec.get("suspend").is("true") {
		m.leaveOut(o, "it is suspended, and a claim would run it")
		return
	}
	spec.get("suspend").take()
	w := m.run(o, spec.get("jobTemplate", "spec"))
	carry(w.spec, nil, spec, "schedule", "timeZone")
	if policy := cmp.Or(spec.get("concurrencyPolicy").text(), "Allow"); policy != "Forbid" {
		w.spec["concurrency"] = policy
	}
}

func (m *manifests) autoscaler(o *field) {
	spec := o.get("spec")
	for _, w := range m.workloads {
		if w.source != m.find(spec.get("scaleTargetRef", "kind").peek(), spec.get("scaleTargetRef", "name").peek()) {
			continue
		}
		spec.get("scaleTargetRef").take()
		delete(w.spec, "replicas")
		for from, to := range map[string]string{"minReplicas": "min", "maxReplicas": "max", "targetCPUUtilizationPercentage": "cpu"} {
			set(w.spec, spec.get(from).take(), "autoscaling", to)
		}
		for _, metric := range spec.get("metrics").list() {
			if r := metric.get("resource"); r.get("target", "averageUtilization") != nil {
				metric.take()
				set(w.spec, r.get("target", "averageUtilization").take(), "autoscaling", r.get("name").text())
			}
		}
	}
}

func (m *manifests) disruptionBudget(o *field) {
	if w := m.selected(o.get("spec", "selector", "matchLabels")); w != nil {
		carry(w.spec, []string{"disruptionBudget"}, o.get("spec"), "minAvailable", "maxUnavailable")
	}
}
