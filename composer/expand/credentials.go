package expand

import (
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// prepareCredentials gives each workload the variables that its access brings.
// What is left of its access afterwards needs a role, or is reported with the identity node.
func (x *expansion) prepareCredentials() {
	for _, user := range x.entries {
		if user.pods == nil || len(user.pods.Access) == 0 {
			continue
		}
		env, givenBy := map[string]any{}, map[string]string{}
		for _, key := range sortedKeys(user.pods.Access) {
			vars := x.takeCredentials(user, key)
			for _, name := range sortedKeys(vars) {
				if other, ok := env[name]; ok && other != vars[name] {
					x.problems.AddKey(x.accessPath(user, key), "in environment %s this and the access to %s both need the variable %s; give each to another workload, or use one entry for both",
						x.env.Name, givenBy[name], name)
					break
				}
				env[name], givenBy[name] = vars[name], key
			}
		}
		if len(env) > 0 {
			user.data = withCredentials(user.data, env)
		}
	}
}

// takeCredentials returns the variables of a workload's access to one entry, and takes that access away if it needs no role.
func (x *expansion) takeCredentials(user *entry, key string) map[string]string {
	from := x.byID[infraField+"."+key]
	if from == nil || from.broken || from.infra.typ == nil {
		return nil
	}
	access, err := x.accessOf(from)
	if err != nil {
		return nil
	}
	vars, statements := map[string]string{}, access[user.pods.Access[key]]
	for _, s := range statements {
		maps.Copy(vars, onEntry(s, from.node.ID).Env)
	}
	if len(vars) > 0 && !slices.ContainsFunc(statements, needsRole) {
		delete(user.pods.Access, key)
		user.need(from.node.ID, x.accessPath(user, key))
	}
	if from.node.Kind.IsShared() {
		declareQuoted(from, vars)
	}
	return vars
}

func needsRole(s catalog.Statement) bool {
	return len(s.Env) == 0 || len(s.Actions) > 0 || s.Role != ""
}

// declareQuoted adds to another claim's entry the outputs that its type has only in this environment.
func declareQuoted(shared *entry, vars map[string]string) {
	for _, text := range vars {
		for _, r := range ref.Parse(text).Refs() {
			_, name := r.Output()
			if _, ok := shared.output(name); !ok {
				shared.node.Outputs[name] = graph.Output{Sensitive: true}
			}
		}
	}
}

// withCredentials returns a workload in which each container has the variables, as it would have a role. Its own come first.
func withCredentials(workload, vars map[string]any) map[string]any {
	with := func(container map[string]any) map[string]any {
		out, env := map[string]any{}, maps.Clone(vars)
		maps.Copy(out, container)
		maps.Copy(env, object(container, "env"))
		out["env"] = env
		return out
	}
	out := with(workload)
	for _, group := range []string{"sidecars", "initContainers"} {
		containers := map[string]any{}
		for name := range object(workload, group) {
			containers[name] = with(object(workload, group, name))
		}
		out[group] = containers
	}
	return out
}
