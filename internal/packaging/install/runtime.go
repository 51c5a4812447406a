package install

// runtimeConfig says how Crossplane runs the Function's pod. Crossplane adds the image, the certificates, and the
// ports grpc and metrics.
func runtimeConfig() object {
	container := object{
		"name": "package-runtime",
		// A CPU limit would only slow every claim down. The memory limit leaves room for a catalog that runs away.
		"resources": object{"requests": object{"cpu": "100m", "memory": "256Mi"}, "limits": object{"memory": "1Gi"}},
		"securityContext": object{
			"allowPrivilegeEscalation": false,
			"readOnlyRootFilesystem":   true,
			"capabilities":             object{"drop": []string{"ALL"}},
		},
		"readinessProbe": object{"tcpSocket": object{"port": "grpc"}, "periodSeconds": 2},
	}
	pod := object{
		// The function learns all that it knows from Crossplane's calls.
		"automountServiceAccountToken": false,
		"securityContext":              object{"runAsNonRoot": true, "runAsUser": 2000, "runAsGroup": 2000, "seccompProfile": object{"type": "RuntimeDefault"}},
		"containers":                   []object{container},
	}
	scrape := object{"prometheus.io/scrape": "true", "prometheus.io/port": "8080", "prometheus.io/path": "/metrics"}
	return object{
		"apiVersion": "pkg.crossplane.io/v1beta1",
		"kind":       "DeploymentRuntimeConfig",
		"metadata":   object{"name": FunctionName},
		"spec": object{"deploymentTemplate": object{"spec": object{
			"selector": object{}, // The schema asks for one, and Crossplane fills it in.
			"template": object{"metadata": object{"annotations": scrape}, "spec": pod},
		}}},
	}
}

// functionInstallation returns the Function, after the runtime that it names.
func functionInstallation(o Options) []object {
	f := installation("Function", FunctionName, o)
	f["spec"].(object)["runtimeConfigRef"] = object{"name": FunctionName}
	return []object{runtimeConfig(), f}
}
