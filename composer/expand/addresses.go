package expand

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/schema"
)

// addresses holds what $(app.…) and $(workers.<key>.…) say of one workload. They follow from the
// claim and its environment alone, so they make no edge, and two workloads may name each other.
type addresses struct {
	values map[string]ref.Value
	// withheld says why a name that a reader would expect has no value.
	withheld map[string]string
	// broken says that the ports or the routes have a problem, which is reported where they are.
	broken bool
}

// listener holds the fields of a workload that its addresses come from.
type listener struct {
	Port   int
	Ports  map[string]struct{ Port, ServicePort int }
	Routes map[string]struct {
		Host, Path string
		Paths      []string
		TLS        bool
	}
}

// address returns the value of a reference to a workload, or why it has none.
func (x *expansion) address(r ref.Ref) (v ref.Value, why string) {
	at := r.Path[:1]
	if r.Root() == workersField {
		at = r.Path[:2]
	}
	id, name := strings.Join(at, "."), strings.Join(r.Path[len(at):], ".")
	if x.spec.Fields[r.Root()] == nil || object(x.claim.Spec, at...) == nil {
		if id == appField {
			return nil, "there is no app"
		}
		return nil, fmt.Sprintf("there is no %s%s", id, hint(at[1], object(x.claim.Spec, workersField)))
	}
	if x.addresses[id] == nil {
		x.addresses[id] = x.addressesOf(at)
	}
	switch a := x.addresses[id]; {
	case a.broken:
		return ref.String(""), ""
	case a.values[name] != nil:
		return a.values[name], ""
	case a.withheld[name] != "":
		return nil, fmt.Sprintf("%s has no value, since %s %s", r, id, a.withheld[name])
	case len(a.values) == 0:
		return nil, fmt.Sprintf("%s has no value, since %s has no Service; give it a port", r, id)
	default:
		return nil, fmt.Sprintf("%s has no address %q%s", id, name, hint(name, a.values))
	}
}

func (x *expansion) addressesOf(at []string) *addresses {
	l, ok := x.listenerAt(at)
	a := &addresses{values: map[string]ref.Value{}, withheld: map[string]string{}, broken: !ok}
	ports := map[string]int{}
	if l.Port != 0 {
		ports["http"] = l.Port
	}
	for name, p := range l.Ports {
		ports[name] = cmp.Or(p.ServicePort, p.Port)
	}
	if len(ports) == 0 {
		return a
	}

	// The bare name also resolves on a Liqo peer, where the namespace has another.
	host, usual := x.nameOf(at[0], at[len(at)-1]), ports["http"]
	a.values["host"] = ref.String(host)
	for name, port := range ports {
		if a.values["ports."+name] = ref.Marshal(port); len(ports) == 1 {
			usual = port
		}
	}
	if usual != 0 {
		a.values["port"], a.values["address"] = ref.Marshal(usual), ref.String(net.JoinHostPort(host, strconv.Itoa(usual)))
	} else {
		why := fmt.Sprintf("has several ports and none named http; name one, as in $(%s.ports.%s)", strings.Join(at, "."), sortedKeys(ports)[0])
		a.withheld["port"], a.withheld["address"] = why, why
	}

	for name, r := range l.Routes {
		scheme, path := "http://", r.Path
		if r.TLS {
			scheme = "https://"
		}
		if len(r.Paths) > 0 {
			path = r.Paths[0]
		}
		if a.values["routes."+name+".host"] = ref.String(r.Host); strings.HasPrefix(r.Host, "*") {
			a.withheld["routes."+name+".url"] = "serves every host of " + r.Host + " there; write the URL out"
		} else {
			a.values["routes."+name+".url"] = ref.String(scheme + r.Host + strings.TrimSuffix(path, "/"))
		}
	}
	return a
}

// listenerAt reads a workload ahead of its turn, since a reference to it may come first.
func (x *expansion) listenerAt(at []string) (l listener, ok bool) {
	s := x.spec.Fields[at[0]]
	if at[0] == workersField {
		s = s.Elem
	}
	var problems claim.Problems
	fill := func(_ claim.Path, s *schema.Schema, text string) string {
		if s.Refs != schema.ConstantRefs {
			return text
		}
		return ref.Fill(text, x.setting)
	}
	read := func(from map[string]any) map[string]any {
		fields := map[string]any{}
		for _, name := range []string{"port", "ports", "routes"} {
			if from[name] != nil {
				fields[name] = from[name]
			}
		}
		checked, _ := s.Check(fields, nil, fill, &problems).(map[string]any)
		return checked
	}
	data := s.Merge(read(object(x.claim.Spec, at...)), read(object(x.env.Defaults, catalog.WorkloadsScope)))
	convert(s.WithDefaults(data), &l)
	return l, len(problems) == 0
}
