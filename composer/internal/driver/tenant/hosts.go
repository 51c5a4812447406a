package tenant

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tenancy"
)

// A host belongs to the namespace that serves it first. Two claims may both find it free, so a
// route's record lists a host as new until a later look shows that route, and no rival.
//
// A list of routes that shows one write shows all before it. So the later of two racers sees the
// earlier, and they cannot both pass that look. A route that is new gives way to one that is not.
// Of two that are new, the one that ranks lower gives way, and the other waits until it has.

const reasonHostTaken = "HostTaken"

// newHosts returns the hosts of a route that are not yet known to be its own: those that it gains, and those still marked new.
func newHosts(next, was *driver.Object) (gained, marked []string) {
	if _, isRoute := tenancy.RouteKind(next.Ref); !isRoute {
		return nil, nil
	}
	var had []string
	if was != nil {
		if was.Manifest == next.Manifest {
			return nil, was.Record.NewHosts
		}
		had = tenancy.HostsOf(was.Decode())
	}
	for _, host := range tenancy.HostsOf(next.Decode()) {
		if !slices.Contains(had, host) {
			gained = append(gained, host)
		} else if slices.Contains(was.Record.NewHosts, host) {
			marked = append(marked, host)
		}
	}
	return gained, marked
}

// Note marks the hosts that a route gains, and clears the mark once the list that Admit has judged shows the route with them.
func (Policy) Note(v driver.View, next, was *driver.Object) {
	gained, marked := newHosts(next, was)
	if len(marked) > 0 {
		kind, _ := tenancy.RouteKind(next.Ref)
		listed, _ := v.ListCluster(kind, nil)
		if i := slices.IndexFunc(listed, func(o resource.Object) bool { return o.UID() == was.Live.UID() }); i >= 0 {
			shown := tenancy.HostsOf(listed[i])
			marked = slices.DeleteFunc(slices.Clone(marked), func(host string) bool { return slices.Contains(shown, host) })
		}
	}
	next.Record.NewHosts = slices.Concat(gained, marked)
	slices.Sort(next.Record.NewHosts)
}

// checkHosts also looks ahead to the wanted revision, so that no canary starts for a release that would be refused.
func checkHosts(v driver.View, s driver.Step) []driver.Finding {
	objects := s.Objects
	if s.Wanted != nil && s.Stage > 0 && s.Failure == nil {
		objects = slices.Concat(objects, s.Wanted.Objects)
	}
	var findings []driver.Finding
	var c *cluster
	for _, o := range objects {
		if _, isRoute := tenancy.RouteKind(o.Ref); !isRoute {
			continue
		}
		was := v.Existing(o.Ref)
		gained, marked := newHosts(o, was)
		if len(gained)+len(marked) == 0 {
			continue
		}
		if c == nil {
			if c, findings = look(v); c == nil {
				return findings
			}
		}
		// The loser of a race comes first, since only the gravest finding is acted on.
		findings = slices.Concat(c.checkRace(was, marked), findings, c.checkGain(gained))
	}
	return findings
}

// A cluster is every route in it, as one namespace sees them.
type cluster struct {
	namespace string
	allowed   *[]string
	routes    []route
}

type route struct {
	resource.Object
	hosts []string
	own   bool
}

// look returns the cluster, or why it is not known yet.
func look(v driver.View) (*cluster, []driver.Finding) {
	namespace, unknown := namespaceOf(v)
	c := &cluster{namespace: v.Namespace(), allowed: tenancy.AllowedHosts(namespace, v.Graph().Hosts)}
	for _, kind := range tenancy.RouteKinds {
		installed, answered := v.Installed(kind)
		var found []resource.Object
		if installed {
			found, answered = v.ListCluster(kind, nil)
		}
		if !answered {
			unknown = driver.Unanswered()
		}
		for _, o := range found {
			c.routes = append(c.routes, route{Object: o, hosts: tenancy.HostsOf(o), own: cmp.Or(o.Text("metadata", "namespace"), c.namespace) == c.namespace})
		}
	}
	if unknown != nil {
		return nil, unknown
	}
	return c, nil
}

func (r route) isNew(host string) bool {
	var record driver.Record
	_ = json.Unmarshal([]byte(r.Annotation(claim.AnnotationRecord)), &record) // A route with no record has nothing new.
	return slices.Contains(record.NewHosts, host)
}

// A rival is a route of another namespace, with one of its hosts.
type rival struct {
	route
	host string
}

// rivals returns what keeps the namespace from a host. There is nothing if it has that very host already.
func (c *cluster) rivals(host string) []rival {
	var rivals []rival
	invited := map[string]bool{}
	for _, r := range c.routes {
		for _, served := range r.hosts {
			switch {
			case !tenancy.Overlap(host, served):
			case r.own && served == host && !r.isNew(host):
				return nil
			case r.own:
			case tenancy.Invites(r.Object, c.namespace):
				// A racer speaks only for itself. Otherwise it could let in a friend while it loses.
				invited[served] = invited[served] || !r.isNew(served)
			default:
				rivals = append(rivals, rival{r, served})
			}
		}
	}
	return slices.DeleteFunc(rivals, func(r rival) bool { return invited[r.host] })
}

// taken names neither the other namespace nor its hosts.
func taken(host string) driver.Finding {
	return driver.Refusal(reasonHostTaken, "cannot serve "+host+", since a route of another namespace serves it or overlaps it; "+
		"use another host, or ask its owner to list this namespace in that route's annotation "+claim.AnnotationShareHosts)
}

// checkGain asks about the allowance first, so that a claim learns nothing of hosts outside it.
func (c *cluster) checkGain(hosts []string) []driver.Finding {
	for _, host := range hosts {
		if why := tenancy.RefuseHost(host, c.allowed); why != "" {
			return []driver.Finding{driver.Refusal("HostNotAllowed", why)}
		}
		if len(c.rivals(host)) > 0 {
			return []driver.Finding{taken(host)}
		}
	}
	return nil
}

// checkRace finds a rival that came between the look at a host and the write of its route.
func (c *cluster) checkRace(was *driver.Object, marked []string) []driver.Finding {
	var findings []driver.Finding
	for _, host := range marked {
		for _, r := range c.rivals(host) {
			if r.isNew(r.host) && rank(was.Live, c.namespace) < rank(r.Object, r.Text("metadata", "namespace")) {
				findings = []driver.Finding{driver.Waiting(reasonHostTaken, "waits for another namespace, which took "+host+" at the same moment, to give it up")}
				continue
			}
			lost := taken(host)
			// A route that also has a host of long standing must go on serving that.
			if len(was.Record.NewHosts) == len(tenancy.HostsOf(was.Decode())) {
				lost.Abandons, lost.Brief = []*driver.Object{was}, true
			}
			return []driver.Finding{lost}
		}
	}
	return findings
}

// rank puts the older route first. The API server writes every time in UTC.
func rank(o resource.Object, namespace string) string {
	return o.Text("metadata", "creationTimestamp") + "/" + namespace
}
