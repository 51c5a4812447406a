package install

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purlin-dev/purlin/composer/catalog"
)

// tenant returns what a namespace needs to run its environment's modules and manifests, and notes on what it cannot
// provide. The Namespace itself is left out, so that pruning these objects never deletes it.
func tenant(c *catalog.Catalog, namespace string, o Options) (objects []object, notes []string, err error) {
	env, err := c.EnvironmentOf(namespace, o.Environment)
	if err != nil {
		return nil, nil, err
	}
	note := func(format string, args ...any) { notes = append(notes, namespace+": "+fmt.Sprintf(format, args...)) }

	if env.RunsTerraform() {
		objects = account(namespace, env.Runner.ServiceAccountName, "purlin:runner", runnerRules())
		objects = append(objects, runnerNetworkPolicy(namespace, env), runnerService(namespace), runnerBudget(namespace))
	}
	if env.Runner.ProviderMirror != "" {
		objects = append(objects, providerMirror(namespace, env.Runner.ProviderMirror))
	}
	if slices.ContainsFunc(c.Kinds(), func(k catalog.Kind) bool { return k.Kind == "Kustomization" }) {
		if env.Flux.ServiceAccountName == env.Runner.ServiceAccountName {
			return nil, nil, fmt.Errorf("environment %s gives Flux the runner's ServiceAccount, so manifests could read state", env.Name)
		}
		objects = append(objects, account(namespace, env.Flux.ServiceAccountName, "purlin:manifests", fluxRules())...)
	}
	for _, name := range slices.Sorted(maps.Keys(env.Sources)) {
		source := env.Sources[name]
		switch _, atHand := o.Modules.Find(name); {
		case source.Kind != ociRepository:
			note("create the %s %s yourself", source.Kind, source.Name)
		case !atHand:
			note("create the %s %s yourself, or give its folder with --modules %s=DIR", source.Kind, source.Name, name)
		case o.Registry == "":
			note("the %s %s is left out; say where it is pushed with --registry and --tag", source.Kind, source.Name)
		default:
			objects = append(objects, object{
				"apiVersion": "source.toolkit.fluxcd.io/v1",
				"kind":       ociRepository,
				"metadata":   object{"namespace": cmp.Or(source.Namespace, namespace), "name": source.Name},
				"spec":       object{"url": "oci://" + o.repository(name), "ref": object{"tag": o.Tag}, "interval": "10m"},
			})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(env.Tenants.Labels)) {
		if !env.Tenants.Labels[key].Optional {
			note("give the Namespace the label %s", key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env.Tenants.Values)) {
		if env.Requires(name) {
			note("give the Namespace the %s, for the value %s", env.Tenants.Values[name].Place(), name)
		}
	}
	if len(env.Runner.Secrets) > 0 {
		note("create the runner's Secrets yourself: %s", strings.Join(env.Runner.Secrets, ", "))
	}
	return objects, notes, nil
}

// account returns a ServiceAccount with rights in its own namespace alone.
func account(namespace, name, role string, rules []rbacv1.PolicyRule) []object {
	return []object{
		{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": object{"namespace": namespace, "name": name}},
		{"apiVersion": rbacVersion, "kind": "Role", "metadata": object{"namespace": namespace, "name": role}, "rules": rules},
		{
			"apiVersion": rbacVersion,
			"kind":       "RoleBinding",
			"metadata":   object{"namespace": namespace, "name": role},
			"roleRef":    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role},
			"subjects":   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: namespace, Name: name}},
		},
	}
}

// runnerRules cover state, its lock, plans, inputs and outputs.
func runnerRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{manage("", "configmaps", "secrets"), manage("coordination.k8s.io", "leases")}
}

// fluxRules cover an ordinary app. They leave out Secrets, which hold state, and whatever grants rights or runs Terraform.
func fluxRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		manage("", "configmaps", "persistentvolumeclaims", "services"),
		manage("apps", "deployments", "statefulsets"),
		manage("autoscaling", "horizontalpodautoscalers"),
		manage("batch", "cronjobs", "jobs"),
		manage("gateway.networking.k8s.io", "httproutes"),
		manage("networking.k8s.io", "ingresses"),
		manage("policy", "poddisruptionbudgets"),
		// Flux's health checks follow a workload down to its pods.
		read("", "pods"),
		read("apps", "replicasets"),
	}
}
