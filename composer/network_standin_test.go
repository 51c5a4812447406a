package composer_test

import (
	"encoding/json"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/purlin-dev/purlin/composer/resource"
)

// A networkStandIn stands in for a network plugin, which no test has. It applies the ingress rules
// of one namespace's NetworkPolicies as Kubernetes documents them, for TCP.
type networkStandIn struct {
	namespace string
	policies  []resource.Object
}

// An endpoint is a pod or, with no namespace, an address outside the cluster.
type endpoint struct {
	namespace string
	labels    labels.Set
	// ports holds the numbers of its named ports.
	ports map[string]int64
}

func (n networkStandIn) allows(from, to endpoint, port int64) bool {
	isolated := false
	for _, o := range n.policies {
		var p networkingv1.NetworkPolicy
		if err := json.Unmarshal([]byte(asJSON(o)), &p); err != nil {
			panic(err)
		}
		if !selects(&p.Spec.PodSelector, to.labels) || len(p.Spec.PolicyTypes) > 0 && !slices.Contains(p.Spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
			continue
		}
		isolated = true
		for _, rule := range p.Spec.Ingress {
			isPort := func(p networkingv1.NetworkPolicyPort) bool {
				return (p.Protocol == nil || *p.Protocol == "TCP") && (p.Port == nil || int64(p.Port.IntVal) == port || to.ports[p.Port.StrVal] == port)
			}
			isPeer := func(p networkingv1.NetworkPolicyPeer) bool { return n.isPeer(p, from) }
			if (len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, isPort)) && (len(rule.From) == 0 || slices.ContainsFunc(rule.From, isPeer)) {
				return true
			}
		}
	}
	return !isolated
}

// isPeer takes any address outside the cluster to be in any ipBlock.
func (n networkStandIn) isPeer(p networkingv1.NetworkPolicyPeer, from endpoint) bool {
	if p.IPBlock != nil || from.namespace == "" {
		return p.IPBlock != nil && from.namespace == ""
	}
	inNamespace := from.namespace == n.namespace
	if p.NamespaceSelector != nil {
		inNamespace = selects(p.NamespaceSelector, labels.Set{"kubernetes.io/metadata.name": from.namespace})
	}
	return inNamespace && (p.PodSelector == nil || selects(p.PodSelector, from.labels))
}

func selects(s *metav1.LabelSelector, set labels.Set) bool {
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		panic(err)
	}
	return selector.Matches(set)
}
