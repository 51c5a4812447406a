package liqo

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RootCA names the ConfigMap with the cluster's CA, which a peer is sent under either policy.
const RootCA = "kube-root-ca.crt"

// Received returns every Secret and ConfigMap of a namespace that a peer was ever sent, as sorted "Kind/name".
func (l *Liqo) Received(namespace, peer string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.received[remote{namespace, peer}]))
}

// reflect records what a peer's virtual kubelet would copy now.
func (l *Liqo) reflect(ctx context.Context, r remote, peer *unstructured.Unstructured) error {
	sent := map[string]bool{}
	for _, kind := range []string{"Secret", "ConfigMap"} {
		objects, err := l.list(ctx, corev1.SchemeGroupVersion.WithKind(kind), client.InNamespace(r.namespace))
		if err != nil {
			return err
		}
		for _, o := range objects {
			policy := policyOf(peer, kind)
			if kind == "ConfigMap" && o.GetName() == RootCA {
				policy = DenyList
			}
			if policy.sends(o.GetAnnotations()) {
				sent[kind+"/"+o.GetName()] = true
			}
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.Copy(sent, l.received[r])
	l.received[r] = sent
	return nil
}

func policyOf(peer *unstructured.Unstructured, kind string) Policy {
	containers, _, _ := unstructured.NestedSlice(peer.Object, "spec", "template", "spec", "template", "spec", "containers")
	policy := DenyList
	for _, c := range containers {
		args, _, _ := unstructured.NestedStringSlice(c.(fields), "args")
		for _, arg := range args {
			if value, ok := strings.CutPrefix(arg, policyFlag(kind)); ok {
				policy = Policy(value)
			}
		}
	}
	return policy
}

func (p Policy) sends(annotations map[string]string) bool {
	marked := func(key string) bool {
		value, ok := annotations[key]
		return ok && !strings.EqualFold(value, "false")
	}
	if p == AllowList {
		return marked("liqo.io/allow-reflection")
	}
	return !marked("liqo.io/skip-reflection")
}
