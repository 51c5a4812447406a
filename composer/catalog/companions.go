package catalog

import (
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// statelessKinds lists Kubernetes' own kinds that their manifest can make again, by group.
var statelessKinds = map[string][]string{
	"":                  {"ConfigMap", "Endpoints", "Service", "ServiceAccount"},
	"apps":              {"DaemonSet", "Deployment"},
	"autoscaling":       {"HorizontalPodAutoscaler"},
	"batch":             {"CronJob", "Job"},
	"discovery.k8s.io":  {"EndpointSlice"},
	"networking.k8s.io": {"Ingress", "NetworkPolicy"},
	"policy":            {"PodDisruptionBudget"},
}

// readCompanions reads the objects that stand beside a type's module. They are labelled as a node of their own.
func (inst *Instance) readCompanions(v cue.Value, labels map[string]string) error {
	var raw rawOutput
	if companions := field(v, "companions"); companions.Exists() {
		if err := decode(companions, &raw.Objects); err != nil {
			return err
		}
	}
	if len(raw.Objects) == 0 {
		return nil
	}
	if inst.Module == nil {
		return faultAt(v, "has companions and no module; give it one, or make them its objects")
	}
	if labels = maps.Clone(labels); labels != nil {
		labels[claim.LabelNode] += graph.CompanionsSuffix
	}
	out, err := raw.finish(labels)
	if err != nil {
		return err
	}
	inst.Companions = out
	inst.CompanionsHoldData = slices.ContainsFunc(out.Objects, func(o graph.Object) bool { return holdsData(o, raw.Objects[o.Key].Stateless) })
	return nil
}

// holdsData takes any kind that is not known to be stateless for one that holds data, unless the type says otherwise.
func holdsData(o graph.Object, stateless *bool) bool {
	if len(o.Generate) > 0 {
		return true
	}
	if stateless != nil {
		return !*stateless
	}
	group := o.Ref.APIVersion[:max(0, strings.Index(o.Ref.APIVersion, "/"))]
	return o.Naming == "" && !slices.Contains(statelessKinds[group], o.Ref.Kind)
}
