package install

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

const (
	// annotationDenyList, on a peer's tenant namespace, lets that peer arrive with DenyList.
	annotationDenyList = claim.Group + "/deny-list"
	// annotationByHand, on a namespace that has Terraform, lets something other than a claim offload it.
	annotationByHand = claim.Group + "/offload-by-hand"

	liqoGroup       = "offloading.liqo.io"
	allowReflection = "liqo.io/allow-reflection"
)

// LiqoPolicies returns the names of the admission policies in rbac/liqo.yaml. Each has a binding of the same name.
func LiqoPolicies() []string {
	var names []string
	for _, r := range liqoRefusals(nil) {
		names = append(names, r.name)
	}
	return names
}

// liqoPolicies refuses the requests after which Liqo would copy Terraform's state or credentials to a peer. Liqo does
// that at once, so the function would be too late. In a cluster without Liqo no request is refused.
func liqoPolicies(c *catalog.Catalog) []object {
	var objects []object
	for _, r := range liqoRefusals(c.RunnerSecrets()) {
		pair := r.objects()
		if spec, ok := pair[0]["spec"].(object); ok && r.paramKind == nil {
			spec["failurePolicy"] = "Fail" // No kind can be missing, and what cannot be read is not known to be safe.
		}
		objects = append(objects, pair...)
	}
	return objects
}

func liqoRefusals(runnerSecrets []string) []refusal {
	kubelets := object{"matchLabels": object{liqoGroup + "/component": "virtual-kubelet"}}
	return slices.Concat([]refusal{
		// Validation follows Liqo's webhook, which has by then turned the VkOptionsTemplate into arguments.
		kubeletRefusal("purlin-liqo-virtual-nodes", writes(liqoGroup, "virtualnodes"), nil, "spec.?template.?spec.?template.?spec"),
		kubeletRefusal("purlin-liqo-deployments", writes("apps", "deployments", "replicasets"), kubelets, "spec.?template.?spec"),
		// A pod's arguments cannot change.
		kubeletRefusal("purlin-liqo-pods", []object{rule("CREATE", "", "pods")}, kubelets, "?spec"),
	}, offloadingRefusals(runnerSecrets), markRefusals())
}

func writes(group string, resources ...string) []object {
	var rules []object
	for _, resource := range resources {
		rules = append(rules, rule("CREATE", group, resource), rule("UPDATE", group, resource))
	}
	return rules
}

// kubeletRefusal keeps a virtual kubelet from arriving with DenyList, or changing to it. One that has it may keep it.
//
// It cannot spare a cluster in which Terraform meets no offloading: a policy sees the objects of the request's
// namespace, and this is the peer's. So a person says that, for one peer.
func kubeletRefusal(name string, rules []object, selector object, podSpec string) refusal {
	var kept []string
	for _, kind := range []string{"secret", "configmap"} {
		kept = append(kept, fmt.Sprintf("(%s || oldObject != null && !%s)", allowList("object."+podSpec, kind), allowList("oldObject."+podSpec, kind)))
	}
	// What these make was judged as their template.
	const made = "object.metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion == 'apps/v1' && o.kind in ['Deployment', 'ReplicaSet'])"
	return refusal{
		name: name, rules: rules, objectSelector: selector,
		unless: fmt.Sprintf("oldObject == null && (%s || %s) || %s", made, namespaceSays(annotationDenyList), strings.Join(kept, " && ")),
		message: "this peer would be sent every Secret or ConfigMap of an offloaded namespace, Terraform state among them; " +
			"give it --secret-reflection-type=AllowList and --configmap-reflection-type=AllowList, which Liqo takes from the Helm values " +
			"offloading.reflection.secret.type and configmap.type",
	}
}

// allowList is true if each virtual kubelet in a pod has AllowList for a kind. The default is DenyList, the last flag
// counts, none after "--" does, and a variable could expand to any flag.
func allowList(podSpec, kind string) string {
	const words = "(c.?command.orValue([]) + c.?args.orValue([]))"
	return fmt.Sprintf(`[%s.?containers.orValue([])].all(pod, pod.all(c, `+
		`c.name != pod[0].name && !%[2]s.exists(w, w.startsWith('--foreign-cluster-id')) || `+
		`!%[2]s.exists(w, w.matches(r'^[^=]*\$\(')) && `+
		`[('\n' + %[2]s.join('\n')).split('\n--\n')[0].findAll(r'\n--%[3]s-reflection-type[=\n].*')].all(flags, `+
		`size(flags) > 0 && flags[size(flags) - 1].matches(r'type[=\n]AllowList$'))))`, podSpec, words, kind)
}

func namespaceSays(annotation string) string {
	return fmt.Sprintf("has(namespaceObject.metadata.annotations) && '%s' in namespaceObject.metadata.annotations && "+
		"namespaceObject.metadata.annotations['%[1]s'] == 'true'", annotation)
}

// terraformNames matches the names of state, plans, the runner's certificate, outputs, inputs and fuses.
const terraformNames = `r'^(tfstate-|tfplan-|terraform-runner\.tls)|-[0-9a-f]{8}-(outputs$|inputs-|fuse-)'`

var terraformParam = object{"apiVersion": "infra.contrib.fluxcd.io/v1alpha2", "kind": "Terraform"}

// offloadingRefusals leave it to a claim to offload a namespace that has Terraform. The function first reads each
// peer's policy, and a peer that has DenyList may be older than these rules.
func offloadingRefusals(runnerSecrets []string) []refusal {
	// With its finalizer Liqo writes back the whole object, and may spell the same selector differently.
	const finalizers, terms = ".metadata.?finalizers.orValue([])", ".spec.?clusterSelector.?nodeSelectorTerms.orValue([])"
	harmless := fmt.Sprintf("oldObject != null && (has(oldObject.metadata.deletionTimestamp) || "+
		"size(object%s) > size(oldObject%[1]s) || object%s == oldObject%[2]s) || %s || "+
		"object.metadata.?labels[?'%s'].hasValue() && request.?options.?fieldManager.orValue('').startsWith('apiextensions.crossplane.io/')",
		finalizers, terms, namespaceSays(annotationByHand), claim.LabelClaim)
	const fix = "; use offloading in a claim or, if every peer has AllowList, run kubectl annotate namespace ' + request.namespace + ' " + annotationByHand + "=true"
	private := fmt.Sprintf("params.metadata.name.matches(%s)", terraformNames)
	for _, name := range runnerSecrets {
		private += " || params.metadata.name == " + strconv.Quote(name)
	}
	rules := writes(liqoGroup, "namespaceoffloadings")
	return []refusal{{
		name: "purlin-liqo-offloading-terraform", rules: rules,
		paramKind: terraformParam, paramRef: object{"selector": object{}},
		unless:  harmless,
		message: "Liqo could copy the state of the Terraform object ' + params.metadata.name + ' to a peer" + fix,
	}, {
		name: "purlin-liqo-offloading-secrets", rules: rules,
		paramKind: object{"apiVersion": "v1", "kind": "Secret"}, paramRef: object{"selector": object{}},
		unless:  fmt.Sprintf("!(%s) || %s && !%s || %s", private, liqoMarked("params", "liqo.io/skip-reflection"), liqoMarked("params", allowReflection), harmless),
		message: "Liqo could copy the Secret ' + params.metadata.name + ', which is for Terraform alone, to a peer" + fix,
	}}
}

// liqoMarked is true if an object has one of Liqo's annotations, which any value but "false" turns on.
func liqoMarked(o, annotation string) string {
	return fmt.Sprintf("(%s.metadata.?annotations[?'%s'].orValue('false').lowerAscii() != 'false')", o, annotation)
}

// markRefusals keep what is Terraform's from being marked for AllowList. Where the mark is there already, a
// refusal would take nothing back, and could keep a runner from saving its state.
func markRefusals() []refusal {
	noNewMark := fmt.Sprintf("!%s || oldObject != null && %s", liqoMarked("object", allowReflection), liqoMarked("oldObject", allowReflection))
	const message = "this is for Terraform alone, and " + allowReflection + " would send it to peers; remove the annotation"
	return []refusal{{
		name: "purlin-liqo-state", rules: writes("", "secrets", "configmaps"),
		// What a claim makes for its pods may have any name.
		unless: fmt.Sprintf("%s || !object.metadata.name.matches(%s) || "+
			`object.metadata.?annotations[?'%s'].orValue('').matches('"key":"(env|files|secretFiles)"')`, noNewMark, terraformNames, claim.AnnotationRecord),
		message: message,
	}, {
		name: "purlin-liqo-credentials", rules: writes("", "secrets"),
		paramKind: terraformParam, paramRef: object{"selector": object{}},
		unless: noNewMark + " || !(params.spec.?fileMappings.orValue([]) + params.spec.?runnerPodTemplate.?spec.?envFrom.orValue([]))" +
			".exists(from, from.?secretRef.?name.orValue('') == object.metadata.name)",
		message: message,
	}}
}
