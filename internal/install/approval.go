package install

import (
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purlin-dev/purlin/composer/claim"
)

// approvalPolicy makes approving and overriding take a verb of their own, so
// that the right to edit a claim is not the right to approve it. Anyone who may
// edit the claim may withdraw either.
func approvalPolicy() []any {
	const name = "purlin-approval"
	adds := func(annotation string) string {
		return fmt.Sprintf("object.metadata.?annotations[?'%[1]s'].orValue('').split(',').exists(e, e != '' && (oldObject == null || "+
			"!(e in oldObject.metadata.?annotations[?'%[1]s'].orValue('').split(','))))", annotation)
	}
	policy := object{
		"apiVersion": "admissionregistration.k8s.io/v1",
		"kind":       "ValidatingAdmissionPolicy",
		"metadata":   object{"name": name},
		"spec": object{
			"failurePolicy": "Fail",
			"matchConstraints": object{"resourceRules": []any{object{
				"apiGroups": []string{claim.Group}, "apiVersions": []string{"*"}, "resources": []string{claim.Plural}, "operations": []string{"CREATE", "UPDATE"},
			}}},
			"variables": []any{
				object{"name": "approves", "expression": adds(claim.AnnotationApprove)},
				object{"name": "overrides", "expression": adds(claim.AnnotationOverride)},
			},
			"validations": []any{object{
				"expression": fmt.Sprintf("!(variables.approves || variables.overrides) || "+
					"authorizer.group('%s').resource('%s').namespace(request.namespace).name(object.metadata.name).check('approve').allowed()", claim.Group, claim.Plural),
				"message": "approving or overriding takes the approve verb on " + claim.Plural + ", which the ClusterRole purlin:approver grants",
				"reason":  "Forbidden",
			}},
		},
	}
	binding := object{
		"apiVersion": "admissionregistration.k8s.io/v1",
		"kind":       "ValidatingAdmissionPolicyBinding",
		"metadata":   object{"name": name},
		"spec":       object{"policyName": name, "validationActions": []string{"Deny"}},
	}
	role := object{
		"apiVersion": "rbac.authorization.k8s.io/v1",
		"kind":       "ClusterRole",
		"metadata":   object{"name": "purlin:approver"},
		"rules": []rbacv1.PolicyRule{{
			APIGroups: []string{claim.Group}, Resources: []string{claim.Plural}, Verbs: []string{"get", "list", "watch", "patch", "approve"},
		}},
	}
	return []any{policy, binding, role}
}
