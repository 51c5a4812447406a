package liqo

import (
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

const reasonNoCluster = "NoClusterSelected"

// offloadingHealth is the rule for a NamespaceOffloading. It has no conditions of its
// own, so kstatus would take it for healthy in any phase.
func offloadingHealth(o resource.Object) health.Verdict {
	creating := health.Verdict{State: health.Working, Reason: "Offloading", Message: "is creating the remote namespaces"}
	if o.Int("status", "observedGeneration") != o.Generation() {
		return creating
	}
	switch o.Text("status", "offloadingPhase") {
	case "Ready":
		return health.Verdict{Reason: "Offloaded", Message: "reaches " + strings.Join(selectedClusters(o), ", ")}
	case "NoClusterSelected":
		return health.Verdict{State: health.Failed, Reason: reasonNoCluster, Message: "selects no cluster; check its clusterSelector against the virtual nodes' labels"}
	case "SomeFailed", "AllFailed":
		failing := slices.DeleteFunc(selectedClusters(o), func(id string) bool { return health.IsTrue(clusterCondition(o, id, "Ready")) })
		v := health.Verdict{State: health.Failed, Reason: "PeerFailing", Message: "cannot create the namespace on " + strings.Join(failing, ", ")}
		if len(failing) > 0 {
			v.Cause = clusterCondition(o, failing[0], "Ready").Text("message")
		}
		return v
	}
	return creating
}

// selectedClusters returns the ids of the clusters that an offloading selects, sorted.
func selectedClusters(o resource.Object) []string {
	ids := slices.Sorted(maps.Keys(o.Map("status", "remoteNamespacesConditions")))
	return slices.DeleteFunc(ids, func(id string) bool { return !health.IsTrue(clusterCondition(o, id, "OffloadingRequired")) })
}

func clusterCondition(o resource.Object, id, conditionType string) resource.Object {
	conditions := o.Get("status", "remoteNamespacesConditions", id)
	return resource.Object{"status": map[string]any{"conditions": conditions}}.Condition(conditionType)
}

// peerFault returns what is wrong with a ForeignCluster, or "". Its conditions
// are not True or False, but words of their own.
func peerFault(o resource.Object) string {
	conditions := o.List("status", "conditions")
	modules := o.Map("status", "modules")
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if modules.Get(name, "enabled") == true {
			conditions = append(conditions, modules.List(name, "conditions")...)
		}
	}
	for _, c := range conditions {
		if s := c.Text("status"); s == "Error" || s == "NotReady" || s == "SomeNotReady" {
			return c.Text("type") + " is " + s
		}
	}
	return ""
}

// withPeers adds the state of the peers. An offloading's own status says
// that the remote namespaces exist, not that anything can reach them.
func withPeers(v driver.View, live resource.Object, verdict health.Verdict) health.Verdict {
	peers, _ := virtualNodes(v)
	clusters, _ := v.ListCluster(claim.ObjectRef{APIVersion: "core.liqo.io/v1beta1", Kind: "ForeignCluster"}, nil)
	if message := disclosure(v, peers); message != "" {
		return health.Verdict{State: health.Failed, Reason: reasonUnsafe, Message: message}
	}
	selected := selectedClusters(live)
	var faults []string
	for _, c := range clusters {
		if fault := peerFault(c); fault != "" && slices.Contains(selected, c.Text("spec", "clusterID")) {
			faults = append(faults, c.Text("spec", "clusterID")+" ("+fault+")")
		}
	}
	if slices.Sort(faults); verdict.State == health.Healthy && len(faults) > 0 {
		return health.Verdict{State: health.Failed, Reason: "PeerFailing", Message: "selects " + strings.Join(selected, ", ") + ", and cannot reach " + strings.Join(faults, ", ")}
	}
	return verdict
}
