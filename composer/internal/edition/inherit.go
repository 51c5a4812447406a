package edition

import (
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

func hasHeirs(w Workload) bool { return len(w.Heirs) > 0 }

// inherit gives sidecars and init containers the main container's env and envFrom, under their own.
func inherit(w Workload, p *pod) {
	containers := p.spec.List("containers")
	for _, c := range p.spec.List("initContainers") {
		own, inherits := w.Heirs[c.Text("name")]
		if !inherits || len(containers) == 0 {
			continue
		}
		written := map[string]any{}
		maps.Copy(written, w.Spec.Map("env"))
		maps.Copy(written, own)
		if env := mergeEnv(containers[0].List("env"), c.List("env"), ref.EnvOrder(written)); len(env) > 0 {
			c["env"] = env
		}
		// Of two sources with the same key, the kubelet takes the later.
		if sources := slices.Concat(containers[0].List("envFrom"), c.List("envFrom")); len(sources) > 0 {
			c["envFrom"] = sources
		}
	}
}

// mergeEnv returns the variables of both lists in this order, after any that the template added of its own.
func mergeEnv(main, own []resource.Object, order []string) []resource.Object {
	rank, taken := map[string]int{}, map[string]bool{}
	for i, name := range order {
		rank[name] = i + 1
	}
	for _, e := range own {
		taken[e.Text("name")] = true
	}
	env := append(slices.DeleteFunc(main, func(e resource.Object) bool { return taken[e.Text("name")] }), own...)
	slices.SortStableFunc(env, func(a, b resource.Object) int { return rank[a.Text("name")] - rank[b.Text("name")] })
	return env
}
