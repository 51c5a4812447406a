package tenancy

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
)

// private holds the ranges that the internet does not route: those of RFC 1918, RFC 6598 and RFC 4193.
var private = []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"}

// inside reports whether a range lies wholly in one of the others. What cannot be read holds nothing, and lies nowhere.
func inside(cidr string, ranges []string) bool {
	inner, err := netip.ParsePrefix(cidr)
	return err == nil && slices.ContainsFunc(ranges, func(text string) bool {
		outer, err := netip.ParsePrefix(text)
		return err == nil && outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
	})
}

// NeedsAllowance reports whether a range could take traffic from others: it is public, or the cluster's network routes to it.
func NeedsAllowance(cidr string, routed bool) bool { return routed || !inside(cidr, private) }

// RefuseRange returns why a namespace cannot have a range, or "". allowance is the text of its
// annotation. The words follow the range's name, and do not quote the range, which may be sensitive.
func RefuseRange(cidr string, routed bool, allowance string) string {
	allowed := Items(allowance)
	if !NeedsAllowance(cidr, routed) || inside(cidr, allowed) {
		return ""
	}
	const ask = "ask the platform team to list it in the Namespace's annotation " + claim.AnnotationAllowedRanges
	for _, text := range allowed {
		if _, err := netip.ParsePrefix(text); err != nil {
			return fmt.Sprintf("cannot be checked, since the Namespace's annotation %s has %.50q, which is no range such as 10.20.0.0/16; ask the platform team to correct it",
				claim.AnnotationAllowedRanges, text)
		}
	}
	if routed {
		return fmt.Sprintf("is routed from the cluster's network, so it must be inside the namespace's address ranges, and it is allowed %s; use one of those, or %s", only(allowed), ask)
	}
	return "is not a private range; use one inside 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16 or 100.64.0.0/10, or " + ask
}
