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
//
// A mark cannot name a peer. In Liqo 1.2 a virtual kubelet watches every Secret of a namespace that is mapped to its
// peer, and never looks at pods (pkg/virtualKubelet/reflection/configuration/secret.go). It decides by its own policy
// and one annotation, which is the same for all peers (ShouldSkipReflection, in reflection/generic/namespaced.go).
func (Driver) Admit(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	if findings := checkAccess(v, n, c); findings != nil {
		return findings
	}
	meets := meetings[n.Kind]
	if meets == nil || !c.Writes() {
		return checkPodSecrets(v, n, c)
	}
	if n.Kind == graph.Liqo {
		v.Installed(terraformKind) // To ask now saves a call.
	}
	if yes, answered := v.Installed(offloadingRef); !answered {
		return driver.Unanswered()
	} else if !yes {
		return nil
	}
	creating := driver.MainOf(n.Existing) == nil
	peers, known := virtualNodes(v)
	met, answered := meets(v, creating)
	var findings []driver.Finding
	if n.Kind == graph.Liqo {
		findings = checkOffloadedSecrets(v, peers)
	}
	if creating {
		findings = append(findings, checkKubelets(v, peers, met)...)
	}
	switch ids := leaky(peers); {
	case !known || !answered:
		return driver.Unanswered()
	case met && ids != "":
		return []driver.Finding{driver.Refusal(reasonUnsafe, "would let Liqo copy Terraform state and credentials to "+ids+"; "+allowListFix)}
	case met && creating && len(peers) == 0:
		return []driver.Finding{driver.Refusal(reasonUnsafe,
			"would put Terraform in an offloaded namespace, and there is no peer yet to show that Liqo keeps its state at home; peer a cluster first")}
	}
	return findings
}

// checkKubelets holds back a first meeting until the virtual kubelets that run are those that the VirtualNodes
// describe. After a change to AllowList the old one goes on copying until its successor is ready.
func checkKubelets(v driver.View, peers []resource.Object, met bool) []driver.Finding {
	kubelets, answered := v.ListCluster(claim.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment"}, map[string]string{"offloading.liqo.io/component": "virtual-kubelet"})
	if !answered {
		return driver.Unanswered()
	}
	var behind []string
	for _, d := range kubelets {
		// Any tenant could give a Deployment that label.
		namespace := d.Text("metadata", "namespace")
		if !slices.ContainsFunc(peers, func(peer resource.Object) bool { return peer.Text("metadata", "namespace") == namespace }) {
			continue
		}
		replaced := d.Int("status", "observedGeneration") == d.Generation() && d.Int("status", "replicas") == d.Int("status", "updatedReplicas")
		if met && (!replaced || !allowLists(d.List("spec", "template", "spec", "containers"))) {
			behind = append(behind, namespace+"/"+d.Ref().Name)
		}
	}
	if len(behind) == 0 {
		return nil
	}
	return []driver.Finding{driver.Waiting(reasonUnsafe, "waits until every pod of the virtual kubelet "+slices.Min(behind)+" is known to have AllowList; see that its rollout ends")}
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
	stored, answered := states(v)
	objects, known := terraformObjects(v)
	met = len(stored)+len(objects) > 0 ||
		slices.ContainsFunc(v.Nodes(), func(n *driver.Node) bool { return n.Kind == graph.Terraform && (creating || len(n.Existing) > 0) })
	if !creating {
		return met, answered && known
	}
	others, listed := neighbours(v)
	return met || slices.ContainsFunc(others, func(c resource.Object) bool { return wantsInfra(c, v.StatusOf(c)) }), answered && known && listed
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
		if !allowLists(peer.List("spec", "template", "spec", "template", "spec", "containers")) {
			ids = append(ids, peer.Text("spec", "clusterID"))
		}
	}
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), ", ")
}

// allowLists reports whether each virtual kubelet among a pod's containers has AllowList for both kinds. Liqo takes
// the first container for one. The admission policies read the flags in the same way.
func allowLists(containers []resource.Object) bool {
	for i, c := range containers {
		command, _ := c["command"].([]any)
		args, _ := c["args"].([]any)
		var words []string
		for _, word := range slices.Concat(command, args) {
			text, _ := word.(string)
			words = append(words, text)
		}
		kubelet := i == 0 || slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, "--foreign-cluster-id") })
		if kubelet && (reflectionType(words, "secret") != "AllowList" || reflectionType(words, "configmap") != "AllowList") {
			return false
		}
	}
	return len(containers) > 0
}

// reflectionType reads a flag of a virtual kubelet. As with any flag, the last one counts.
func reflectionType(words []string, kind string) (value string) {
	for i, word := range words {
		switch flag, given, valued := strings.Cut(word, "="); {
		case word == "--":
			return value
		case strings.Contains(flag, "$("):
			return "" // A variable could expand to any flag.
		case flag != "--"+kind+"-reflection-type":
		case valued:
			value = given
		case i+1 < len(words):
			value = words[i+1]
		}
	}
	return value
}
