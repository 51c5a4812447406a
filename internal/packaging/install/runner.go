package install

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/purlin-dev/purlin/composer/catalog"
)

// runnerNetworkPolicy lets only tofu-controller reach a namespace's runners. All runners
// trust one CA, so one tenant's certificate would otherwise drive another's runner.
func runnerNetworkPolicy(namespace string, env catalog.Environment) object {
	controller := env.Runner.Controller
	if controller.Labels == nil {
		controller.Labels = map[string]string{"app.kubernetes.io/name": "tofu-controller"}
	}
	return object{
		"apiVersion": "networking.k8s.io/v1",
		"kind":       "NetworkPolicy",
		"metadata":   object{"namespace": namespace, "name": "purlin-runners"},
		"spec": object{
			"podSelector": object{"matchLabels": object{"app.kubernetes.io/name": "tf-runner"}},
			"policyTypes": []string{"Ingress"},
			"ingress": []object{{"from": []object{{
				"namespaceSelector": object{"matchLabels": object{corev1.LabelMetadataName: cmp.Or(controller.Namespace, "flux-system")}},
				"podSelector":       object{"matchLabels": controller.Labels},
			}}}},
		},
	}
}

// runnerService gives runners names. If tofu-controller calls them by those, "purlin retry" can answer for a lost one.
// The chart makes the same Service in the namespaces that it is told of, and these fields agree with it.
func runnerService(namespace string) object {
	return object{
		"apiVersion": "v1",
		"kind":       "Service",
		"metadata":   object{"namespace": namespace, "name": "tf-runner"},
		"spec": object{
			"clusterIP": corev1.ClusterIPNone,
			"selector":  object{"app.kubernetes.io/created-by": "tofu-controller", "app.kubernetes.io/name": "tf-runner"},
			"ports":     []object{{"name": "grpc", "port": 30000}},
			// The controller looks a runner up as soon as it has an address.
			"publishNotReadyAddresses": true,
		},
	}
}

// runnerBudget makes a drain wait for the end of each run, when tofu-controller deletes the pod. For pods whose
// owner has no scale, Kubernetes supports only a number in minAvailable, so that is one which is never met.
func runnerBudget(namespace string) object {
	return object{
		"apiVersion": "policy/v1",
		"kind":       "PodDisruptionBudget",
		"metadata":   object{"namespace": namespace, "name": "purlin-runners"},
		"spec": object{
			"selector":                   object{"matchLabels": object{"app.kubernetes.io/name": "tf-runner"}},
			"minAvailable":               10000,
			"unhealthyPodEvictionPolicy": "AlwaysAllow",
		},
	}
}

// providerMirror returns the CLI configuration that the library's Terraform objects name. tofu-controller
// reads one only from a Secret, with a single key that ends in .tfrc.
func providerMirror(namespace, url string) object {
	return object{
		"apiVersion": "v1",
		"kind":       "Secret",
		"metadata":   object{"namespace": namespace, "name": "purlin-provider-mirror"},
		"stringData": object{"mirror.tfrc": fmt.Sprintf("provider_installation {\n  network_mirror {\n    url = %q\n  }\n}\n", url)},
	}
}
