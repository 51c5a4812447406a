package workload

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// noteCertificates adds to a healthy verdict that a route is served with the ingress controller's default certificate.
func noteCertificates(s driver.Step, verdict health.Verdict) health.Verdict {
	var hosts []string
	for _, o := range s.Objects {
		if !driver.Is(ingressKind, o.Ref) {
			continue
		}
		for _, tls := range o.Live.List("spec", "tls") {
			if names, _ := tls["hosts"].([]any); tls["secretName"] == nil && len(names) > 0 {
				host, _ := names[0].(string)
				hosts = append(hosts, host)
			}
		}
	}
	if len(hosts) == 0 {
		return verdict
	}
	slices.Sort(hosts)
	return health.Verdict{
		Reason: "NoCertificate", Notable: true,
		Message: "has no certificate of its own for " + strings.Join(slices.Compact(hosts), ", ") + ", so the ingress controller serves its default one",
		Remedy:  "set the route's tlsSecret, or the environment's routes.clusterIssuer",
	}
}
