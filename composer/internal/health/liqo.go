package health

import (
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/resource"
)

// offloading is the rule for a NamespaceOffloading. It has no conditions of its
// own, so kstatus would take it for healthy in any phase.
func offloading(o resource.Object) Verdict {
	creating := Verdict{State: Working, Reason: "Offloading", Message: "is creating the remote namespaces"}
	if o.Int("status", "observedGeneration") != o.Generation() {
		return creating
	}
	switch o.Text("status", "offloadingPhase") {
	case "Ready":
		return Verdict{Reason: "Offloaded", Message: "reaches " + strings.Join(SelectedClusters(o), ", ")}
	case "NoClusterSelected":
		return Verdict{State: Failed, Reason: "NoClusterSelected", Message: "selects no cluster; check its clusterSelector against the virtual nodes' labels"}
	case "SomeFailed", "AllFailed":
		failing := slices.DeleteFunc(SelectedClusters(o), func(id string) bool { return isTrue(clusterCondition(o, id, "Ready")) })
		v := Verdict{State: Failed, Reason: "PeerFailing", Message: "cannot create the namespace on " + strings.Join(failing, ", ")}
		if len(failing) > 0 {
			v.Cause = clusterCondition(o, failing[0], "Ready").Text("message")
		}
		return v
	}
	return creating
}

// SelectedClusters returns the ids of the clusters that an offloading selects, sorted.
func SelectedClusters(o resource.Object) []string {
	ids := slices.Sorted(maps.Keys(o.Map("status", "remoteNamespacesConditions")))
	return slices.DeleteFunc(ids, func(id string) bool { return !isTrue(clusterCondition(o, id, "OffloadingRequired")) })
}

func clusterCondition(o resource.Object, id, conditionType string) resource.Object {
	conditions := o.Get("status", "remoteNamespacesConditions", id)
	return resource.Object{"status": map[string]any{"conditions": conditions}}.Condition(conditionType)
}

// PeerFault returns what is wrong with a ForeignCluster, or "". Its conditions
// are not True or False, but words of their own.
func PeerFault(o resource.Object) string {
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
