package release

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

var offloadingRef = claim.ObjectRef{APIVersion: health.Offloading.APIVersion, Kind: health.Offloading.Kind, Name: "offloading"}

const (
	reasonUnsafe = "ReflectionUnsafe"
	allowListFix = "set Liqo's offloading.reflection.secret.type and configmap.type to AllowList, or keep Terraform in another namespace"
)

// peers returns the cluster's VirtualNodes. Liqo must be installed.
func (p *pass) peers() ([]resource.Object, bool) {
	return p.ask(resource.Query{APIVersion: health.Offloading.APIVersion, Kind: "VirtualNode"})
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

// reflection keeps Terraform and an offloading from meeting in one namespace,
// unless every peer is sent only what is marked for it. Of two that arrive
// together, the offloading gives way.
func (p *pass) reflection(n *node) *stop {
	isTerraform := n.Data != nil && n.Data.State != nil
	if !isTerraform && n.ID != graph.Offloading {
		return nil
	}
	if yes, answered := p.installed(health.Offloading); !answered {
		return unanswered
	} else if !yes {
		return nil
	}
	creating := mainOf(n.have) == nil
	peers, known := p.peers()
	var met, answered bool
	if isTerraform {
		met, answered = p.meetsOffloading(creating)
	} else {
		met, answered = p.meetsTerraform(creating)
	}
	switch ids := leaky(peers); {
	case !known || !answered:
		return unanswered
	case met && ids != "":
		return refuse(reasonUnsafe, "would let Liqo copy Terraform state and credentials to "+ids+"; "+allowListFix)
	case met && creating && len(peers) == 0:
		return refuse(reasonUnsafe, "would put Terraform in an offloaded namespace, and there is no peer yet to show that Liqo keeps its state at home; peer a cluster first")
	}
	return nil
}

func (p *pass) meetsOffloading(creating bool) (met, answered bool) {
	live, answered := p.get(offloadingRef)
	if !creating {
		return live != nil, answered
	}
	// An offloading that was sent a moment ago may not be readable yet.
	neighbours, listed := p.neighbours()
	return live != nil || slices.ContainsFunc(neighbours, func(c resource.Object) bool {
		status := claim.StatusOf(c)
		return c.Get("spec", "offloading") != nil && (status.Phase == "" || status.Node(graph.Offloading).Revision != "")
	}), answered && listed
}

func (p *pass) meetsTerraform(creating bool) (met, answered bool) {
	met, answered = p.holdsState()
	met = met || slices.ContainsFunc(p.nodes, func(n *node) bool { return n.Data != nil && n.Data.State != nil && (creating || len(n.have) > 0) })
	yes, known := p.installed(health.Terraform)
	if yes {
		var objects []resource.Object
		objects, known = p.list(health.Terraform, nil)
		met = met || len(objects) > 0
	}
	if !creating {
		return met, answered && known
	}
	neighbours, listed := p.neighbours()
	return met || slices.ContainsFunc(neighbours, wantsInfra), answered && known && listed
}

// holdsState reports whether the namespace has a state or a plan, which outlive their Terraform objects.
func (p *pass) holdsState() (yes, answered bool) {
	states, a := p.list(secretRef(""), map[string]string{"tfstate": "true"})
	plans, b := p.list(secretRef(""), map[string]string{"infra.contrib.fluxcd.io/plan-workspace": "default"})
	return len(states)+len(plans) > 0, a && b
}

func (p *pass) neighbours() ([]resource.Object, bool) {
	claims, answered := p.list(claimKind, nil)
	return slices.DeleteFunc(slices.Clone(claims), func(c resource.Object) bool { return c.Ref().Name == p.name }), answered
}

// wantsInfra reports whether a claim has an entry that is, or may yet be, a Terraform object.
func wantsInfra(c resource.Object) bool {
	status := claim.StatusOf(c)
	for key := range c.Map("spec", "infra") {
		kind := status.Node("infra." + key).Object.Kind
		if c.Get("spec", "infra", key, "ref") == nil && cmp.Or(kind, health.Terraform.Kind) == health.Terraform.Kind {
			return true
		}
	}
	return false
}

// judgeOffloading adds the state of the peers. An offloading's own status says
// that the remote namespaces exist, not that anything can reach them.
func (p *pass) judgeOffloading(live resource.Object, v health.Verdict) health.Verdict {
	peers, _ := p.peers()
	clusters, _ := p.ask(resource.Query{APIVersion: "core.liqo.io/v1beta1", Kind: "ForeignCluster"})
	if ids := leaky(peers); ids != "" {
		if met, _ := p.holdsState(); met {
			return health.Verdict{State: health.Failed, Reason: reasonUnsafe, Message: "lets Liqo copy Terraform state to " + ids + "; " + allowListFix}
		}
	}
	selected := health.SelectedClusters(live)
	var faults []string
	for _, c := range clusters {
		if fault := health.PeerFault(c); fault != "" && slices.Contains(selected, c.Text("spec", "clusterID")) {
			faults = append(faults, c.Text("spec", "clusterID")+" ("+fault+")")
		}
	}
	if slices.Sort(faults); v.State == health.Healthy && len(faults) > 0 {
		return health.Verdict{State: health.Failed, Reason: "PeerFailing", Message: "selects " + strings.Join(selected, ", ") + ", and cannot reach " + strings.Join(faults, ", ")}
	}
	return v
}
