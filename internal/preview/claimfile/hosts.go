package claimfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tenancy"
)

// A served is one host of one of a claim's routes.
type served struct {
	claim      *Claim
	node, host string
	route      resource.Object
}

// hosts returns those that are known before anything is released.
func (c *Claim) hosts() []served {
	if c.Graph == nil {
		return nil
	}
	var all []served
	for _, n := range c.Graph.Nodes {
		if !slices.ContainsFunc(n.Objects, func(o graph.Object) bool { return isRoute(o.Ref) }) {
			continue
		}
		for _, o := range composer.Render(c.Graph, n) {
			for _, host := range tenancy.HostsOf(o) {
				if isRoute(o.Ref()) && !strings.Contains(host, "$(") {
					all = append(all, served{c, n.ID, host, o})
				}
			}
		}
	}
	return all
}

func isRoute(r claim.ObjectRef) bool {
	_, ok := tenancy.RouteKind(r)
	return ok
}

// path leads to the host's field, or else to its entry.
func (s served) path() claim.Path {
	entry := strings.Split(s.node, ".")
	routes := resource.Object(s.claim.Spec).Map(append(slices.Clip(entry), "routes")...)
	for _, name := range slices.Sorted(maps.Keys(routes)) {
		if routes.Text(name, "host") == s.host {
			return claim.Path{"spec"}.Field(entry...).Field("routes", name, "host")
		}
	}
	return claim.Path{"spec"}.Field(entry...)
}

// refusedHosts returns a problem for each host that is outside its allowance, or that another namespace would serve too.
// Claims of different environments may be for different clusters, so they are not compared.
func refusedHosts(claims []Claim, overlaid map[string]bool) claim.Problems {
	var all claim.Problems
	var earlier []served
	for i := range claims {
		c := &claims[i]
		var problems claim.Problems
		for _, s := range c.hosts() {
			why := tenancy.RefuseHost(s.host, c.Graph.Hosts)
			if why == "" && !c.unplaced && !overlaid[c.Namespace] {
				why, earlier = s.clash(earlier), append(earlier, s)
			}
			if why != "" && !problems.Under(s.path()) {
				problems.Add(s.path(), "%s", why)
			}
		}
		all = append(all, c.Locate(problems)...)
	}
	return all
}

// clash lets either side invite the other, since nothing says which is applied first.
func (s served) clash(earlier []served) string {
	var rivals []served
	invited := map[string]bool{}
	for _, other := range earlier {
		switch {
		case !tenancy.Overlap(s.host, other.host) || other.claim.Namespace == s.claim.Namespace || other.claim.Graph.Environment != s.claim.Graph.Environment:
		case tenancy.Invites(other.route, s.claim.Namespace):
			invited[other.host] = true
		case !tenancy.Invites(s.route, other.claim.Namespace):
			rivals = append(rivals, other)
		}
	}
	for _, other := range rivals {
		if !invited[other.host] {
			return fmt.Sprintf("would serve %s, and the claim %s/%s (%s) would serve %s; only the first gets it, so use another host, or share it with the annotation %s",
				s.host, other.claim.Namespace, other.claim.Name, other.claim.Position(), other.host, claim.AnnotationShareHosts)
		}
	}
	return ""
}
