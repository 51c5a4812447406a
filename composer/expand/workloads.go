package expand

import (
	"maps"
	"slices"
	"time"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/edition"
)

// podEntry holds the fields of a workload or a job that Go acts on.
type podEntry struct {
	Image     string
	Inherit   bool
	When      string
	Import    string
	Access    map[string]string
	Placement placement
	Rollout   struct {
		Deadline string
		Rollback bool
		Waves    []struct{ Placement placement }
	}

	// copies holds those of the Secrets and ConfigMaps that outputs name, by object key.
	copies map[string]graph.Object
}

// inherited lists the fields that workers and jobs take from the app.
var inherited = []string{"image", "env", "envFrom", "files", "access", "imagePullSecrets", "imagePullPolicy", "security", "serviceAccountName"}

// prepareWorkloads completes the app, the workers and the jobs. An entry's own
// fields come first, then the app's, the environment's and the schema's.
func (x *expansion) prepareWorkloads() {
	app := maps.Clone(object(x.checked, appField))
	maps.DeleteFunc(app, func(name string, _ any) bool { return !slices.Contains(inherited, name) })
	for _, e := range x.entries {
		scope := catalog.WorkloadsScope
		switch e.section {
		case appField, workersField:
		case jobsField:
			scope = catalog.JobsScope
		default:
			continue
		}
		if e.section != appField && e.data["inherit"] != false {
			e.data = e.schema.Merge(e.data, app)
		}
		if e.data["placement"] == nil && e.section != jobsField {
			e.data = e.schema.Merge(e.data, x.claimPlacement())
		}
		x.complete(e, object(x.env.Defaults, scope))
		if e.data["placement"] == nil {
			e.data["placement"] = map[string]any{"strategy": local}
		}
		e.pods = &podEntry{}
		convert(e.data, e.pods)
		blamesApp := e.pods.Inherit && x.byID[graph.App] != nil
		if e.pods.Image == "" && !blamesApp && !x.problems.Under(e.path.Field("image")) {
			x.problems.Add(e.path.Field("image"), "is required")
		}
		if e.broken {
			continue
		}
		x.coverSlowStart(e)
		x.checkProbeVariables(e)
		x.checkStranger(e, app)
		if !blamesApp || !x.problems.Under(specPath.Field(appField, "files")) {
			x.checkFilePaths(e)
		}
		x.enforceOnPods(scope, e)
	}
	x.checkRouteConflicts()
}

func (x *expansion) expandPods(e *entry) {
	spec := withEnvList(x.withCopies(e, e.data))
	spec["files"] = fileList(object(e.data, "files"))
	for _, group := range []string{"sidecars", "initContainers"} {
		containers := map[string]any{}
		for name := range object(e.data, group) {
			containers[name] = withEnvList(x.withCopies(e, object(e.data, group, name)))
		}
		spec[group] = containers
	}
	in := catalog.PodInput{Input: x.input(e, x.workloadName(e), "routes", "values", "expose", "metrics", "pools"), Spec: spec, Role: x.roleOf(e), Peers: x.offloadedPeers(e)}
	if e.section == jobsField {
		e.node.Once = e.pods.When == once
		x.run(e, catalog.JobTemplate, in)
	} else {
		e.node.Timeout, _ = time.ParseDuration(e.pods.Rollout.Deadline)
		e.node.Rollback = e.pods.Rollout.Rollback
		in.Verified = x.hasVerifier()
		x.run(e, catalog.ServiceTemplate, in)
		x.importWorkload(e)
	}
	e.addCopies()
	x.patchPods(e)
	x.applyAddOns(e)
	w := forEditions(e)
	if app := x.byID[graph.App]; app != nil && e.pods.Inherit {
		w.App = app.data
	}
	edition.Apply(e.node, w)
	for _, o := range e.node.Objects {
		x.checkSize(e, o)
	}
}

// workloadName is the name of an entry's main object.
func (x *expansion) workloadName(e *entry) string { return x.nameOf(e.section, e.key) }

func (x *expansion) nameOf(section, key string) string {
	const maxCronJobName = 52
	if section == appField {
		return x.claim.Name
	}
	name := x.claim.Name + "-" + key
	if len(name) <= maxCronJobName {
		return name
	}
	return digest.Name(name, digest.Of(8, x.claim.Name, section+"."+key), maxCronJobName)
}
