package tenancy

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// RouteKinds are those whose objects serve host names.
var RouteKinds = []claim.ObjectRef{
	{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
	{APIVersion: "gateway.networking.k8s.io/v1", Kind: "HTTPRoute"},
}

// RouteKind returns the one of RouteKinds that an object is of, in any version.
func RouteKind(r claim.ObjectRef) (claim.ObjectRef, bool) {
	for _, kind := range RouteKinds {
		if r.Kind == kind.Kind && path.Dir(r.APIVersion) == path.Dir(kind.APIVersion) {
			return kind, true
		}
	}
	return claim.ObjectRef{}, false
}

// hostAnnotations are those by which a controller gives a route more hosts, each with what
// must go before its items. A tilde marks a regular expression, as it does for nginx.
var hostAnnotations = map[string]string{
	"nginx.ingress.kubernetes.io/server-alias":           "",
	"ingress.kubernetes.io/server-alias":                 "",
	"haproxy-ingress.github.io/server-alias":             "",
	"haproxy-ingress.github.io/server-alias-regex":       "~",
	"external-dns.alpha.kubernetes.io/hostname":          "",
	"external-dns.alpha.kubernetes.io/internal-hostname": "",
}

// HostsOf returns every host that a route serves, sorted.
func HostsOf(route resource.Object) []string {
	var hosts []string
	add := func(items any) {
		list, _ := items.([]any)
		for _, item := range list {
			host, _ := item.(string)
			hosts = append(hosts, host)
		}
	}
	add(route.Get("spec", "hostnames"))
	for _, tls := range route.List("spec", "tls") {
		add(tls["hosts"])
	}
	for _, rule := range route.List("spec", "rules") {
		hosts = append(hosts, rule.Text("host"))
	}
	for key, prefix := range hostAnnotations {
		for _, item := range Items(route.Annotation(key)) {
			hosts = append(hosts, prefix+item)
		}
	}
	for i, host := range hosts {
		hosts[i] = strings.TrimSuffix(strings.ToLower(host), ".")
	}
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == "" })
}

var hostName = regexp.MustCompile(`^(\*\.)?[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*)*$`)

// IsHost reports whether text is a host name, or a wildcard such as *.example.com.
func IsHost(text string) bool { return hostName.MatchString(text) }

// covers reports whether a host or a wildcard takes all that another does. A wildcard
// stands for any number of labels, as it does for a Gateway and in DNS.
func covers(wider, host string) bool {
	suffix, wild := strings.CutPrefix(wider, "*.")
	return wider == host || wild && strings.HasSuffix(host, "."+suffix)
}

// Overlap reports whether some request could be for both hosts.
func Overlap(a, b string) bool { return covers(a, b) || covers(b, a) }

// Invites reports whether a route lets another namespace serve its hosts too.
func Invites(route resource.Object, namespace string) bool {
	return slices.ContainsFunc(Items(route.Annotation(claim.AnnotationShareHosts)), func(pattern string) bool {
		ok, _ := path.Match(pattern, namespace) // A bad pattern invites nobody.
		return ok
	})
}

// AllowedHosts returns a Namespace's own allowance, or else that of its environment. Nil allows any host.
func AllowedHosts(namespace resource.Object, environment *[]string) *[]string {
	if text, set := namespace.Get("metadata", "annotations", claim.AnnotationAllowedHosts).(string); set {
		return new(append([]string{}, Items(strings.ToLower(text))...))
	}
	return environment
}

// RefuseHost returns why a namespace with this allowance cannot serve a host, or "". The words follow the name of who tries.
func RefuseHost(host string, allowed *[]string) string {
	switch {
	case !IsHost(host):
		return fmt.Sprintf("cannot serve %.80q, which is neither a host name nor a wildcard such as *.example.com; list each host", host)
	case allowed == nil || slices.ContainsFunc(*allowed, func(pattern string) bool { return covers(pattern, host) }):
		return ""
	}
	return fmt.Sprintf("cannot serve %s, since this namespace is allowed %s; use another host, or ask the platform team to list it in the Namespace's annotation %s",
		host, only(*allowed), claim.AnnotationAllowedHosts)
}

func only(allowed []string) string {
	if len(allowed) == 0 {
		return "none"
	}
	return fmt.Sprintf("only %.300s", strings.Join(allowed, ", "))
}
