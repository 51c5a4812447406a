package catalog

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
)

// clusterScoped lists Kubernetes' own kinds that have no namespace, by group. Only a cluster knows the scope of a custom one.
var clusterScoped = map[string][]string{
	"": {"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"authentication.k8s.io":        {"SelfSubjectReview", "TokenReview"},
	"authorization.k8s.io":         {"SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"internal.apiserver.k8s.io":    {"StorageVersion"},
	"networking.k8s.io":            {"IPAddress", "IngressClass", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "DeviceTaintRule", "ResourcePoolStatusRequest", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	"storagemigration.k8s.io":      {"StorageVersionMigration"},
}

// readKinds reads the kinds of a type or a template. They become Crossplane's
// rights, so one that no claim could own is refused.
func readKinds(v cue.Value, into *[]Kind) error {
	v = field(v, "kinds")
	if err := decode(v, into); err != nil {
		return err
	}
	for _, k := range *into {
		group := k.APIVersion[:max(0, strings.Index(k.APIVersion, "/"))]
		for _, kind := range clusterScoped[group] {
			s := strings.ToLower(kind)
			if k.Kind == kind || slices.Contains([]string{s + "s", s + "es", strings.TrimSuffix(s, "y") + "ies"}, k.Resource) {
				return faultAt(v, "%s is cluster-scoped, and a claim reaches only its own namespace; use a namespaced kind", kind)
			}
		}
	}
	return nil
}
