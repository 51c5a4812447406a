package catalog

import (
	"cmp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
)

// A Kind is a kind of object that a catalog can emit.
type Kind struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Resource is the plural in the API's paths, if the catalog gives it.
	Resource string `json:"resource,omitempty"`
}

// Kinds returns every kind that the catalog can emit, sorted.
func (c *Catalog) Kinds() []Kind {
	var kinds []Kind
	for _, env := range c.environments {
		for _, t := range c.templates {
			kinds = append(kinds, t.KindsIn(*env)...)
		}
		for _, a := range env.AddOns {
			kinds = append(kinds, a.Kinds...)
		}
	}
	for _, t := range c.types {
		kinds = append(kinds, t.Kinds...)
	}
	if c.identity != nil {
		kinds = append(kinds, c.identity.Kinds...)
	}
	slices.SortFunc(kinds, func(a, b Kind) int {
		return cmp.Or(strings.Compare(a.APIVersion, b.APIVersion), strings.Compare(a.Kind, b.Kind), strings.Compare(a.Resource, b.Resource))
	})
	return slices.Compact(kinds)
}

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
