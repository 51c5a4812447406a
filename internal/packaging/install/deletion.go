package install

import (
	"fmt"
	"maps"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/xrd"
)

// DeletionPolicies returns the names of the admission policies in rbac/deletion.yaml. Each has a binding of the same name.
func DeletionPolicies() []string {
	var names []string
	for _, r := range refusals() {
		names = append(names, r.name)
	}
	return names
}

// deletionPolicies refuses the requests that would take claims, state or data with them.
func deletionPolicies() []object {
	var objects []object
	for _, r := range refusals() {
		objects = append(objects, r.objects()...)
	}
	return objects
}

// largestEmptyState is in characters of base64. A policy cannot unzip a state, but one
// with no resource has 200, or 280 with a few checks, and the smallest with a resource about 380.
const largestEmptyState = 320

func refusals() []refusal {
	namespaces := []object{rule("DELETE", "", "namespaces")}
	// It is too late to refuse, and the namespace's controller ends its work with another delete.
	const terminating = "has(oldObject.metadata.deletionTimestamp)"
	inNamespace := func(command string) string { return command + " -n ' + oldObject.metadata.name + '" }
	ofAClaim := object{"matchExpressions": []object{{"key": claim.LabelClaim, "operator": "Exists"}}}
	marked := func(field, key string) string {
		return fmt.Sprintf("params.metadata.?%s[?'%s'].hasValue()", field, key)
	}
	wouldBeLost := func(kind string) string {
		return "would be lost; copy what you need, then run " + inNamespace("kubectl delete "+kind+" ' + params.metadata.name + '")
	}

	return []refusal{{
		name: "purlin-namespace-claims", rules: namespaces,
		paramKind: object{"apiVersion": claim.APIVersion, "kind": claim.Kind}, paramRef: object{"selector": object{}},
		unless: terminating,
		message: "the namespace has the claim ' + params.metadata.name + ', which could not be torn down in it; first run " +
			inNamespace("kubectl delete "+claim.Plural+" --all"),
	}, {
		name: "purlin-namespace-teardown", rules: namespaces,
		paramKind: object{"apiVersion": "infra.contrib.fluxcd.io/v1alpha2", "kind": "Terraform"}, paramRef: object{"selector": ofAClaim},
		unless: terminating,
		message: "the namespace has the Terraform object ' + params.metadata.name + ', which needs a runner in it to go; wait for the teardown, which " +
			inNamespace("purlin status") + " shows",
	}, {
		name: "purlin-namespace-state", rules: namespaces,
		paramKind: object{"apiVersion": "v1", "kind": "Secret"}, paramRef: object{"selector": object{"matchLabels": object{"tfstate": "true"}}},
		unless: fmt.Sprintf("%s || size(params.?data.?tfstate.orValue('')) <= %d", terminating, largestEmptyState),
		message: "the Terraform state in the Secret ' + params.metadata.name + ' would be lost, while its resources stay; see what it holds with " +
			inNamespace("purlin orphans") + ", then destroy that or copy the Secret, and delete it",
	}, {
		// A paramKind has the API server keep every object of that kind. Volumes are few and small.
		name: "purlin-namespace-volumes", rules: namespaces,
		paramKind: object{"apiVersion": "v1", "kind": "PersistentVolumeClaim"}, paramRef: object{"selector": object{}},
		unless: fmt.Sprintf("%s || has(params.metadata.deletionTimestamp) || !(%s || %s)",
			terminating, marked("labels", claim.LabelClaim), marked("annotations", claim.AnnotationRetained)),
		message: "the volume ' + params.metadata.name + ' " + wouldBeLost("pvc"),
	}, {
		// Policies share one informer for each kind, so this costs no more than the one for state.
		name: "purlin-namespace-secrets", rules: namespaces,
		paramKind: object{"apiVersion": "v1", "kind": "Secret"}, paramRef: object{"selector": ofAClaim},
		unless:  terminating + " || !" + marked("annotations", claim.AnnotationGenerated),
		message: "the generated Secret ' + params.metadata.name + ' " + wouldBeLost("secret"),
	}, {
		// A Usage keeps the entry's own objects, but not the pods and volumes that an operator has made for them.
		name: "purlin-namespace-exports", rules: namespaces,
		paramKind: object{"apiVersion": "v1", "kind": "Secret"}, paramRef: object{"selector": object{"matchLabels": object{claim.LabelExport: "true"}}},
		unless: terminating,
		message: "the namespace has an entry that other namespaces may still use, by the Secret ' + params.metadata.name + '; see which with kubectl get usages -A -l " +
			claim.LabelOfNamespace + "=' + oldObject.metadata.name + '",
	}, {
		// A policy sees the claims of one namespace at most, so it cannot know that there are none.
		name: "purlin-definition",
		rules: []object{
			rule("DELETE", "pkg.crossplane.io", "configurations", ConfigurationName),
			rule("DELETE", "apiextensions.crossplane.io", "compositeresourcedefinitions", xrd.Name),
			rule("DELETE", "apiextensions.k8s.io", "customresourcedefinitions", xrd.Name),
		},
		paramKind: object{"apiVersion": "apiextensions.crossplane.io/v2", "kind": "CompositeResourceDefinition"}, paramRef: object{"name": xrd.Name},
		unless: fmt.Sprintf("params.metadata.?annotations[?'%s'].orValue('') == 'true'", annotationUninstall),
		message: fmt.Sprintf("this would delete every claim; once kubectl get %s -A lists none, run kubectl annotate xrd %s %s=true",
			claim.Plural, xrd.Name, annotationUninstall),
	}, {
		// Only Crossplane can know the UID of a claim that exists. Anyone else has it from a backup.
		name: "purlin-restore", rules: []object{rule("CREATE", "*", "*")}, objectSelector: ofAClaim,
		unless: fmt.Sprintf(`!object.metadata.?annotations[?'%s'].orValue('').contains('"delete":true') || `+
			`!object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == '%s') || `+
			`request.?options.?fieldManager.orValue('').startsWith('apiextensions.crossplane.io/')`, claim.AnnotationRecord, claim.Kind),
		message: "the garbage collector would delete this object, and destroy its data, if its owner is gone; restore it without metadata.ownerReferences",
	}, {
		// A held object is sent with the version at which it was read. The API server ignores that once the object
		// is gone, and would make it again behind a closed gate, or empty where it held data.
		name: "purlin-stale-read", rules: []object{rule("CREATE", "*", "*")}, objectSelector: ofAClaim,
		unless: `object.metadata.?resourceVersion.orValue('') == '' || ` +
			`!request.?options.?fieldManager.orValue('').startsWith('apiextensions.crossplane.io/composed')`,
		message: "this object was deleted after Crossplane had read it; the next reconcile will see that",
	}}
}

// annotationUninstall, on the definition, lets it and its Configuration be deleted.
const annotationUninstall = claim.Group + "/uninstall"

// A refusal denies some requests. With a paramKind, it does so once for each such object that paramRef finds.
type refusal struct {
	name                string
	rules               []object
	objectSelector      object
	paramKind, paramRef object
	// unless is a CEL expression, and message the inside of a CEL string in single quotes.
	unless, message string
}

func rule(operation, group, resource string, names ...string) object {
	r := object{"operations": []string{operation}, "apiGroups": []string{group}, "apiVersions": []string{"*"}, "resources": []string{resource}}
	if len(names) > 0 {
		r["resourceNames"] = names
	}
	return r
}

// objects returns the policy and its binding.
func (r refusal) objects() []object {
	const apiVersion = "admissionregistration.k8s.io/v1"
	match := object{"resourceRules": r.rules}
	if r.objectSelector != nil {
		match["objectSelector"] = r.objectSelector
	}
	policy := object{
		// A paramKind that is not installed is a failure. It leaves nothing to protect, and must not block every namespace.
		"failurePolicy":    "Ignore",
		"matchConstraints": match,
		"validations":      []object{{"expression": r.unless, "messageExpression": "'" + r.message + "'", "reason": "Forbidden"}},
	}
	binding := object{"policyName": r.name, "validationActions": []string{"Deny"}}
	if r.paramKind != nil {
		ref := object{"parameterNotFoundAction": "Allow"}
		maps.Copy(ref, r.paramRef)
		policy["paramKind"], binding["paramRef"] = r.paramKind, ref
	}
	return []object{
		{"apiVersion": apiVersion, "kind": "ValidatingAdmissionPolicy", "metadata": object{"name": r.name}, "spec": policy},
		{"apiVersion": apiVersion, "kind": "ValidatingAdmissionPolicyBinding", "metadata": object{"name": r.name}, "spec": binding},
	}
}
