package addons

import (
	"encoding/json"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/edition"
)

// podsOf returns the labels of the pods that the claim's nodes have been released with.
func podsOf(v driver.View) []labels.Set {
	var pods []labels.Set
	for _, n := range v.Nodes() {
		for _, o := range n.Existing {
			if !o.Record.Anchors() {
				continue
			}
			set := labels.Set{}
			for key, value := range edition.PodTemplate(o.Decode()).Map("metadata", "labels") {
				set[key], _ = value.(string)
			}
			if len(set) > 0 {
				pods = append(pods, set)
			}
		}
	}
	return pods
}

// A side is the ingress or the egress of one pod, which is known by its index.
type side struct {
	pod       int
	direction networkingv1.PolicyType
}

// isolateAlone returns those of some objects that isolate a side of a pod which none of the others does.
func isolateAlone(objects, others []*driver.Object, pods []labels.Set) []*driver.Object {
	isolated := map[side]bool{}
	for _, o := range others {
		for _, s := range isolatedBy(o, pods) {
			isolated[s] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *driver.Object) bool {
		return !slices.ContainsFunc(isolatedBy(o, pods), func(s side) bool { return !isolated[s] })
	})
}

func isolatedBy(o *driver.Object, pods []labels.Set) (sides []side) {
	var policy networkingv1.NetworkPolicy
	if o.Record.Role != graph.Isolating || json.Unmarshal([]byte(o.Manifest), &policy) != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
	if err != nil {
		return nil
	}
	directions := policy.Spec.PolicyTypes
	if len(directions) == 0 { // The API server's default.
		if directions = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}; len(policy.Spec.Egress) > 0 {
			directions = append(directions, networkingv1.PolicyTypeEgress)
		}
	}
	for i, pod := range pods {
		for _, direction := range directions {
			if selector.Matches(pod) {
				sides = append(sides, side{i, direction})
			}
		}
	}
	return sides
}
