package install

import (
	"fmt"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/rollout"
)

// approvalPolicy makes approving and overriding take a verb of their own, so
// that the right to edit a claim is not the right to approve it. Anyone who may
// edit the claim may withdraw either.
func approvalPolicy() []object {
	adds := func(annotation string) string {
		return fmt.Sprintf("object.metadata.?annotations[?'%[1]s'].orValue('').split(',').exists(e, e != '' && (oldObject == null || "+
			"!(e in oldObject.metadata.?annotations[?'%[1]s'].orValue('').split(','))))", annotation)
	}
	return guard{
		name: "purlin-approval", verb: "approve", role: "purlin:approver",
		act:  "approving or overriding",
		when: adds(claim.AnnotationApprove) + " || " + adds(claim.AnnotationOverride),
	}.objects()
}

// compositionPolicy keeps spec.crossplane for Crossplane and the platform. Each of its fields picks a catalog, or says
// which objects are the claim's. Removing one counts as a change: a claim without its channel follows every channel.
// A rollout's mark says which pins it may take off, so that is kept too.
func compositionPolicy() []object {
	const (
		now    = "object.?spec.?crossplane.orValue({})"
		before = "oldObject.?spec.?crossplane.orValue({})"
	)
	// The API server gives a new claim the default policy before this is checked.
	chooses := fmt.Sprintf("%[1]s.exists(f, f != 'compositionUpdatePolicy' || %[1]s[f] != 'Automatic')", now)
	mark := fmt.Sprintf(".?metadata.?annotations[?'%s'].orValue('')", rollout.Annotation)
	return guard{
		name: "purlin-composition", verb: "pin", role: "purlin:releaser",
		act:  "setting, changing or removing spec.crossplane or the annotation " + rollout.Annotation,
		when: fmt.Sprintf("oldObject == null ? (%[1]s || object%[4]s != '') : (%[2]s != %[3]s || object%[4]s != oldObject%[4]s)", chooses, now, before, mark),
	}.objects()
}

// A guard makes some writes to a claim take a verb of their own.
type guard struct {
	name, verb, role string
	// act says in words what the CEL expression when detects.
	act, when string
}

// objects returns the policy, its binding, and the role that grants the verb.
func (g guard) objects() []object {
	const apiVersion = "admissionregistration.k8s.io/v1"
	allowed := fmt.Sprintf("authorizer.group('%s').resource('%s').namespace(request.namespace).name(object.metadata.name).check('%s').allowed()",
		claim.Group, claim.Plural, g.verb)
	policy := object{
		"apiVersion": apiVersion,
		"kind":       "ValidatingAdmissionPolicy",
		"metadata":   object{"name": g.name},
		"spec": object{
			"failurePolicy": "Fail",
			"matchConstraints": object{"resourceRules": []any{object{
				"apiGroups": []string{claim.Group}, "apiVersions": []string{"*"}, "resources": []string{claim.Plural}, "operations": []string{"CREATE", "UPDATE"},
			}}},
			"variables": []any{object{"name": "guarded", "expression": g.when}},
			"validations": []any{object{
				"expression": "!variables.guarded || " + allowed,
				"message":    fmt.Sprintf("%s takes the %s verb on %s, which the ClusterRole %s grants", g.act, g.verb, claim.Plural, g.role),
				"reason":     "Forbidden",
			}},
		},
	}
	binding := object{
		"apiVersion": apiVersion,
		"kind":       "ValidatingAdmissionPolicyBinding",
		"metadata":   object{"name": g.name},
		"spec":       object{"policyName": g.name, "validationActions": []string{"Deny"}},
	}
	rule := read(claim.Group, claim.Plural)
	rule.Verbs = append(rule.Verbs, "patch", g.verb)
	return []object{policy, binding, clusterRole(g.role, rule)}
}
