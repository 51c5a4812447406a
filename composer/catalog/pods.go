package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// podEntry holds the fields of a workload or a job that Go acts on.
type podEntry struct {
	Image     string
	Inherit   bool
	When      string
	Access    map[string]string
	Placement placement
	Rollout   struct {
		Deadline string
		Rollback bool
		Waves    []struct{ Placement placement }
	}
}

// inherited lists the fields that workers and jobs take from the app.
var inherited = []string{"image", "env", "envFrom", "files", "access", "imagePullSecrets", "imagePullPolicy", "security", "serviceAccountName"}

// prepareWorkloads completes the app, the workers and the jobs. An entry's own
// fields come first, then the app's, the environment's and the schema's.
func (x *expansion) prepareWorkloads() {
	app := maps.Clone(object(x.checked, appField))
	maps.DeleteFunc(app, func(name string, _ any) bool { return !slices.Contains(inherited, name) })
	for _, e := range x.entries {
		scope, defaults := "workloads", x.env.Defaults.Workloads
		switch e.section {
		case appField, workersField:
		case jobsField:
			scope, defaults = jobsField, x.env.Defaults.Jobs
		default:
			continue
		}
		if e.section != appField && e.data["inherit"] != false {
			e.data = e.schema.Merge(e.data, app)
		}
		if e.data["placement"] == nil && e.section != jobsField {
			e.data = e.schema.Merge(e.data, x.claimPlacement())
		}
		x.complete(e, defaults)
		if e.data["placement"] == nil {
			e.data["placement"] = map[string]any{"strategy": local}
		}
		e.pods = &podEntry{}
		convert(e.data, e.pods)
		blamesApp := e.pods.Inherit && x.byID[graph.App] != nil
		if e.pods.Image == "" && !blamesApp && !x.problems.Under(e.path.Field("image")) {
			x.problems.Add(e.path.Field("image"), "is required")
		}
		if !e.broken {
			x.enforce(scope, e.data, spellingsOf(e), e.path)
		}
	}
}

type podInput struct {
	specInput
	Role *role `json:"role,omitempty"`
	// Peers selects the clusters that have the namespace.
	Peers map[string]any `json:"peers,omitempty"`
}

func (x *expansion) expandPods(e *entry) {
	spec := withEnvList(e.data)
	spec["files"] = fileList(object(e.data, "files"))
	for _, group := range []string{"sidecars", "initContainers"} {
		containers := map[string]any{}
		for name := range object(e.data, group) {
			containers[name] = withEnvList(object(object(e.data, group), name))
		}
		spec[group] = containers
	}
	in := podInput{specInput{x.input(e, x.workloadName(e), "routes", "values"), spec}, x.roleOf(e), x.offloadedPeers(e)}
	if e.section == jobsField {
		e.node.Once = e.pods.When == once
		x.run(e, jobTemplate, in)
		return
	}
	e.node.Timeout, _ = time.ParseDuration(e.pods.Rollout.Deadline)
	e.node.Rollback = e.pods.Rollout.Rollback
	x.run(e, serviceTemplate, in)
}

// workloadName is the name of an entry's main object.
func (x *expansion) workloadName(e *entry) string {
	const maxCronJobName = 52
	if e.section == appField {
		return x.claim.Name
	}
	name := x.claim.Name + "-" + e.key
	if len(name) <= maxCronJobName {
		return name
	}
	return digest.Name(name, digest.Of(8, x.claim.Name, e.node.ID), maxCronJobName)
}

// text is a value that a pod gets, sorted by how it must reach the pod.
type text struct {
	Value *string `json:"value,omitempty"`
	// Bound refers to outputs.
	Bound string `json:"bound,omitempty"`
}

func newText(s string) text {
	if len(ref.Parse(s).Refs()) > 0 {
		return text{Bound: s}
	}
	return text{Value: &s}
}

type envVar struct {
	Name string `json:"name"`
	text
	ValueFrom map[string]map[string]string `json:"valueFrom,omitempty"`
}

// kubeReference is Kubernetes' own $(NAME), which sees only earlier variables.
var kubeReference = regexp.MustCompile(`\$\(([A-Za-z_][-\w]*)\)`)

// withEnvList returns a container with its env as a list: by name, except that
// a variable comes after those that it mentions.
func withEnvList(container map[string]any) map[string]any {
	env := object(container, "env")
	list := []envVar{}
	seen := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		value, ok := env[name].(string)
		if !ok || seen[name] {
			return
		}
		seen[name] = true
		for _, m := range kubeReference.FindAllStringSubmatch(value, -1) {
			add(m[1])
		}
		list = append(list, newEnvVar(name, value))
	}
	for _, name := range sortedKeys(env) {
		add(name)
	}
	out := maps.Clone(container)
	out["env"] = list
	return out
}

func newEnvVar(name, value string) envVar {
	r := ref.Parse(value).Alone()
	if r == nil || r.Root() == infraField {
		return envVar{Name: name, text: newText(value)}
	}
	if r.Root() == podRoot {
		return envVar{Name: name, ValueFrom: map[string]map[string]string{"fieldRef": {"fieldPath": podFields[r.Path[1]]}}}
	}
	source := cmp.Or(map[string]string{secretsRoot: "secretKeyRef"}[r.Root()], "configMapKeyRef")
	return envVar{Name: name, ValueFrom: map[string]map[string]string{source: {"name": r.Path[1], "key": strings.Join(r.Path[2:], ".")}}}
}

type file struct {
	Path string `json:"path"`
	Key  string `json:"key"`
	text
}

func fileList(files map[string]any) []file {
	list := []file{}
	for i, path := range sortedKeys(files) {
		content, _ := files[path].(string)
		list = append(list, file{Path: path, Key: fmt.Sprintf("file-%d", i), text: newText(content)})
	}
	return list
}
