package liqo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

const (
	reasonUnsafe = "ReflectionUnsafe"
	allowListFix = "set Liqo's offloading.reflection.secret.type and configmap.type to AllowList, or keep Terraform in another namespace"
)

// terraformKind is what writes state, plans and credentials to the namespace.
var terraformKind = claim.ObjectRef{APIVersion: "infra.contrib.fluxcd.io/v1alpha2", Kind: "Terraform"}

// Admit keeps Terraform and an offloading from meeting in one namespace, unless
// every peer is sent only what is marked for it. Of two that arrive together,
// the offloading gives way.
func (Driver) Admit(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	if findings := checkAccess(v, n, c); findings != nil {
		return findings
	}
	meets := meetings[n.Kind]
	if meets == nil || !c.Writes() {
		return nil
	}
	if yes, answered := v.Installed(offloadingRef); !answered {
		return driver.Unanswered()
	} else if !yes {
		return nil
	}
	creating := driver.MainOf(n.Existing) == nil
	peers, known := virtualNodes(v)
	met, answered := meets(v, creating)
	switch ids := leaky(peers); {
	case !known || !answered:
		return driver.Unanswered()
	case met && ids != "":
		return []driver.Finding{driver.Refusal(reasonUnsafe, "would let Liqo copy Terraform state and credentials to "+ids+"; "+allowListFix)}
	case met && creating && len(peers) == 0:
		return []driver.Finding{driver.Refusal(reasonUnsafe,
			"would put Terraform in an offloaded namespace, and there is no peer yet to show that Liqo keeps its state at home; peer a cluster first")}
	}
	return nil
}

// meetings says, for each of the two kinds, how to look for the other.
var meetings = map[graph.Kind]func(v driver.View, creating bool) (met, answered bool){
	graph.Terraform: meetsOffloading,
	graph.Liqo:      meetsTerraform,
}

// virtualNodes returns the cluster's peers. Liqo must be installed.
func virtualNodes(v driver.View) ([]resource.Object, bool) {
	return v.ListCluster(claim.ObjectRef{APIVersion: offloadingRef.APIVersion, Kind: "VirtualNode"}, nil)
}

func meetsOffloading(v driver.View, creating bool) (met, answered bool) {
	live, answered := v.Get(offloadingRef)
	if !creating {
		return live != nil, answered
	}
	// An offloading that was sent a moment ago may not be readable yet.
	others, listed := neighbours(v)
	return live != nil || slices.ContainsFunc(others, func(c resource.Object) bool {
		status := v.StatusOf(c)
		return c.Get("spec", "offloading") != nil && (status.Phase == "" || status.Node(graph.Offloading).Revision != "")
	}), answered && listed
}

func meetsTerraform(v driver.View, creating bool) (met, answered bool) {
	met, answered = holdsState(v)
	met = met || slices.ContainsFunc(v.Nodes(), func(n *driver.Node) bool { return n.Kind == graph.Terraform && (creating || len(n.Existing) > 0) })
	yes, known := v.Installed(terraformKind)
	if yes {
		var objects []resource.Object
		objects, known = v.List(terraformKind, nil)
		met = met || len(objects) > 0
	}
	if !creating {
		return met, answered && known
	}
	others, listed := neighbours(v)
	return met || slices.ContainsFunc(others, func(c resource.Object) bool { return wantsInfra(c, v.StatusOf(c)) }), answered && known && listed
}

// holdsState reports whether the namespace has a state or a plan, which outlive their Terraform objects.
func holdsState(v driver.View) (yes, answered bool) {
	states, a := v.List(driver.Secret(""), map[string]string{"tfstate": "true"})
	plans, b := v.List(driver.Secret(""), map[string]string{"infra.contrib.fluxcd.io/plan-workspace": "default"})
	return len(states)+len(plans) > 0, a && b
}

func neighbours(v driver.View) ([]resource.Object, bool) {
	claims, answered := v.List(claim.ObjectRef{APIVersion: claim.APIVersion, Kind: claim.Kind}, nil)
	return slices.DeleteFunc(slices.Clone(claims), func(c resource.Object) bool { return c.Ref().Name == v.Name() }), answered
}

// wantsInfra reports whether a claim has an entry that is, or may yet be, a Terraform object.
func wantsInfra(c resource.Object, status claim.Status) bool {
	for key := range c.Map("spec", "infra") {
		n := status.Node("infra." + key)
		empty := n.Passed != "" && n.Object.Kind == ""
		if c.Get("spec", "infra", key, "ref") == nil && !empty && cmp.Or(n.Object.Kind, terraformKind.Kind) == terraformKind.Kind {
			return true
		}
	}
	return false
}

// leaky returns the ids of the peers that are sent every Secret or ConfigMap of
// an offloaded namespace, which is Liqo's default.
func leaky(peers []resource.Object) string {
	var ids []string
	for _, peer := range peers {
		if reflectionType(peer, "secret") != "AllowList" || reflectionType(peer, "configmap") != "AllowList" {
			ids = append(ids, peer.Text("spec", "clusterID"))
		}
	}
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), ", ")
}

// reflectionType reads a flag of a peer's virtual kubelet. As with any flag, the last one counts.
func reflectionType(peer resource.Object, kind string) string {
	flag, value := "--"+kind+"-reflection-type", ""
	for _, c := range peer.List("spec", "template", "spec", "template", "spec", "containers") {
		args, _ := c["args"].([]any)
		for i, a := range args {
			arg, _ := a.(string)
			if v, ok := strings.CutPrefix(arg, flag+"="); ok {
				value = v
			} else if arg == flag && i+1 < len(args) {
				value, _ = args[i+1].(string)
			}
		}
	}
	return value
}
