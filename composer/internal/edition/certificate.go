package edition

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// issuerAnnotations are those by which an Ingress asks cert-manager for a certificate.
var issuerAnnotations = []string{"cert-manager.io/cluster-issuer", "cert-manager.io/issuer", "kubernetes.io/tls-acme"}

// dropUnfilledCertificates takes the default Secret out of each Ingress that asks no issuer to fill it, and reports whether there was one.
// It waits for an edition like a default for pods, because someone may have filled that Secret by hand.
func dropUnfilledCertificates(n *graph.Node, w Workload) (changed bool) {
	objects := slices.Clone(n.Objects)
	for i, o := range objects {
		if o.Ref.Kind != "Ingress" {
			continue
		}
		ingress := decode(o.Manifest)
		if slices.ContainsFunc(issuerAnnotations, func(key string) bool { return ingress.Annotation(key) != "" }) {
			continue
		}
		for _, tls := range ingress.List("spec", "tls") {
			if isDefaultSecret(w, o, tls) {
				delete(tls, "secretName")
				objects[i].Manifest, changed = string(ref.Marshal(ingress)), true
			}
		}
	}
	n.Objects = objects
	return changed
}

func isDefaultSecret(w Workload, ingress graph.Object, tls resource.Object) bool {
	route, isRoute := strings.CutPrefix(ingress.Key, "route-")
	return isRoute && w.Spec.Get("routes", route, "tlsSecret") == nil && tls.Text("secretName") == ingress.Ref.Name+"-tls"
}
