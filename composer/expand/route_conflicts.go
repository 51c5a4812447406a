package expand

import (
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
)

// checkRouteConflicts refuses two routes that take the same requests. A proxy would pick one and say nothing.
func (x *expansion) checkRouteConflicts() {
	type address struct {
		host, prefix, visibility string
		tls                      bool
	}
	taken := map[address]claim.Path{}
	for _, e := range x.entries {
		if e.pods == nil || e.broken {
			continue
		}
		var routes map[string]struct {
			Host, Path, Visibility string
			Paths                  []string
			TLS                    bool
		}
		convert(e.data["routes"], &routes)
		for _, name := range sortedKeys(routes) {
			r, at := routes[name], e.path.Field("routes", name)
			if len(r.Paths) == 0 {
				r.Paths = []string{r.Path}
			}
			for _, prefix := range r.Paths {
				// A Gateway has one listener with TLS and one without. An Ingress serves its rules on both.
				a := address{r.Host, strings.TrimSuffix(prefix, "/"), r.Visibility, r.TLS && x.env.Routes.Kind == "Gateway"}
				if other, ok := taken[a]; ok {
					x.problems.AddKey(at, "takes %s%s, as %s does, and only one would get the requests; give it another host or path", r.Host, prefix, other)
				}
				taken[a] = at
			}
		}
	}
}
