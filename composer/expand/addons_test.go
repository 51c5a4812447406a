package expand_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/resource"
)

const withPools = `types: std.types
environments: e: {
	namespaces: ["*"]
	values: inCluster: std.#InCluster
	pools: {spot: nodeSelector: tier: "spot", arm: {nodeSelector: arch: "arm", tolerations: [{key: "arm"}]}, kata: runtimeClassName: "kata"}
	podPatch: allow: ["affinity", "dnsConfig", "hostAliases", "nodeSelector", "shareProcessNamespace", "topologySpreadConstraints", "containers.volumeMounts", "initContainers.image"]
}
`

const withAddOns = withPools + `environments: e: addOns: {
	logs: {
		#workload: _
		#env:      _
		labels: env: #env.name
		annotations: "example.com/logs": #workload.id
		env: LOG_DIR: "/var/log/app"
		mounts: logs: "/var/log/app"
		volumes: {logs: emptyDir: {}, "log-config": configMap: name: "$(object.config)"}
		sidecars: shipper: {
			image: "shipper:1"
			ports: [{name: "shipper", containerPort: 2020}]
			volumeMounts: [{name: "logs", mountPath: "/logs"}, {name: "log-config", mountPath: "/etc/shipper"}]
		}
		kinds: [{apiVersion: "v1", kind: "ConfigMap"}]
		objects: config: {named: "Content", manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: #workload.name + "-shipper", data: tag: #workload.id}}
	}
	nodes: {
		sidecars: zone: image: "zone:1"
		podSpec: {
			nodeSelector: tier: "apps"
			runtimeClassName: "gvisor"
			tolerations: [{key: "apps"}]
			affinity: nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorTerms: [{matchExpressions: [{key: "eu", operator: "Exists"}]}]
			topologySpreadConstraints: [{maxSkew: 2, topologyKey: "topology.kubernetes.io/zone", whenUnsatisfiable: "ScheduleAnyway"}]
		}
	}
}
`

func fieldOfEach(list []resource.Object, field string) (values []string) {
	for _, item := range list {
		values = append(values, item.Text(field))
	}
	return values
}

// eachStep returns the objects of each step of a node's release, with the last first.
func eachStep(g *graph.Graph, n *graph.Node) [][]resource.Object {
	steps := [][]resource.Object{composer.Render(g, n)}
	for _, s := range n.Stages {
		steps = append(steps, composer.RenderStage(g, n, s))
	}
	return steps
}

func TestEveryPodGetsTheAddOns(t *testing.T) {
	g := NewWithT(t)
	out := mustExpand(t, load(t, withAddOns), `offloading: {},
app: {image: 'a:1', port: 80, pool: arm, initContainers: {setup: {}}, rollout: {canary: [{percent: 50}]}, labels: {env: e},
  podPatch: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
    {matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}]}}}}},
workers: {
  index: {volumes: {data: {mountPath: /data, perPod: {size: 1Gi}}}},
  far: {rollout: {waves: [{name: here, placement: {strategy: Local}}, {name: there, placement: {strategy: LocalAndRemote}}]}}},
jobs: {migrate: {when: BeforeRollout}, report: {schedule: '@daily'}},
infra: {db: {postgres: {}}}`)
	g.Expect(out.Node(graph.AddOnsID)).To(BeNil())
	seen := map[string]bool{}
	for _, n := range out.Nodes {
		for _, objects := range eachStep(out, n) {
			for _, o := range objects {
				pod := edition.PodTemplate(o)
				if pod == nil || n.ID == "infra.db" {
					g.Expect(pod.Label("env")).To(BeEmpty())
					continue
				}
				seen[o.Ref().Kind+" "+pod.Label("platform.purlin.dev/track")] = true
				expectAddOns(g, n.ID, pod, objects)
			}
		}
	}
	g.Expect(seen).To(HaveLen(6), "%v", seen) // Stable, canary, wave, StatefulSet, Job and CronJob.

	app := rendered(out, "app", "Deployment").Map("spec", "template", "spec")
	g.Expect(app["nodeSelector"]).To(Equal(map[string]any{"tier": "apps", "arch": "arm"}))
	g.Expect(fieldOfEach(app.List("tolerations"), "key")).To(Equal([]string{"arm", "apps"}))
	g.Expect(fieldOfEach(app.List("initContainers"), "name")).To(Equal([]string{"shipper", "zone", "setup"}))
	g.Expect(fieldOfEach(app.List("initContainers")[2].List("env"), "name")).To(Equal([]string{"LOG_DIR"}))
	g.Expect(app.List("initContainers")[1]).NotTo(HaveKey("env"), "another add-on's sidecar is not the workload's own")
	g.Expect(composer.RenderStage(out, out.Node("jobs.migrate"), out.Node("jobs.migrate").Stages[0])).To(ConsistOf(HaveKeyWithValue("kind", "ConfigMap")))
}

func expectAddOns(g *WithT, id string, pod resource.Object, step []resource.Object) {
	spec := pod.Map("spec")
	g.Expect(pod.Label("env")).To(Equal("e"), id)
	g.Expect(pod.Annotation("example.com/logs")).To(Equal(id))
	g.Expect(spec.List("initContainers")[0]).To(And(
		HaveKeyWithValue("name", "shipper"), HaveKeyWithValue("restartPolicy", "Always"),
		HaveKeyWithValue("securityContext", HaveKeyWithValue("allowPrivilegeEscalation", false)),
	), id)
	g.Expect(spec.List("containers")).To(HaveLen(1), id)
	g.Expect(fieldOfEach(spec.List("containers")[0].List("volumeMounts"), "mountPath")).To(ContainElement("/var/log/app"), id)
	g.Expect(spec.Text("nodeSelector", "tier")).To(Equal("apps"), id)
	terms := spec.List("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	g.Expect(terms).NotTo(BeEmpty())
	for _, term := range terms {
		g.Expect(fieldOfEach(term.List("matchExpressions"), "key")).To(And(ContainElement("eu"), Not(HaveLen(1))), id)
	}
	var names []string
	for _, o := range step {
		names = append(names, o.Ref().Name)
	}
	for _, v := range spec.List("volumes") {
		if v.Text("name") == "log-config" {
			g.Expect(names).To(ContainElement(And(Equal(v.Text("configMap", "name")), ContainSubstring("-shipper-"))), id)
		}
	}
}

func TestAClaimCannotUndoAnAddOn(t *testing.T) {
	app := func(fields string) string { return "app: {image: 'a:1', " + fields + "}" }
	const logs, nodes = ": the add-on logs of environment e ", ": the add-on nodes of environment e "
	expectRefusals(t, load(t, withAddOns), map[string]refusal{
		"Label":           {app("labels: {env: dev}"), "spec.app.labels.env" + logs + `sets env to "e"; remove it here`},
		"Annotation":      {app("annotations: {example.com/logs: 'off'}"), `spec.app.annotations["example.com/logs"]` + logs},
		"Sidecar":         {app("sidecars: {shipper: {}}"), "spec.app.sidecars.shipper" + logs + "has a sidecar named shipper"},
		"InitContainer":   {app("initContainers: {shipper: {}}"), "spec.app.initContainers.shipper" + logs},
		"MainContainer":   {"workers: {shipper: {image: 'a:1'}}", "spec.workers.shipper" + logs + "has a sidecar named shipper; use another key"},
		"Volume":          {app("volumes: {logs: {mountPath: /x, emptyDir: {}}}"), "spec.app.volumes.logs" + logs + "has a volume named logs"},
		"VolumeOfEachPod": {app("volumes: {logs: {mountPath: /x, perPod: {size: 1Gi}}}"), "spec.app.volumes.logs" + logs},
		"MountBelow":      {app("volumes: {x: {mountPath: /var/log/app/x, emptyDir: {}}}"), "spec.app.volumes.x.mountPath" + logs + "mounts a volume at /var/log/app"},
		"Variable":        {app("env: {LOG_DIR: /tmp}") + ", workers: {w: {}}", "spec.app.env.LOG_DIR" + logs + "sets the variable LOG_DIR"},
		"Port":            {app("port: 2020"), "spec.app.port" + logs + "has a sidecar with the port 2020 shipper"},
		"PortName":        {app("ports: {shipper: {port: 80}}"), "spec.app.ports.shipper" + logs},
		"Pool":            {app("pool: spot"), "spec.app.pool" + nodes + "sets nodeSelector.tier to apps"},
		"PoolsRuntime":    {"jobs: {j: {image: 'a:1', when: Once, pool: kata}}", "spec.jobs.j.pool" + nodes + "sets runtimeClassName to gvisor"},
		"Spread":          {app("spread: [Zone]"), "spec.app.spread" + nodes + "spreads pods over topology.kubernetes.io/zone"},
		"PatchedSelector": {app("podPatch: {nodeSelector: {tier: x}}"), "spec.app.podPatch.nodeSelector.tier" + nodes},
		"PatchedSidecar":  {app("podPatch: {initContainers: [{name: shipper, image: 'pause:1'}]}"), "must be one of the pod's initContainers"},
		"PatchedMount":    {app("podPatch: {containers: [{name: app, volumeMounts: [{name: log-config, mountPath: /x}]}]}"), "spec.app.podPatch" + logs},
		"Manifests":       {"manifests: {m: {sourceRef: {name: s}}}", "spec.manifests.m: Flux would apply these without the add-on logs of environment e"},
		"DependsOn":       {app("dependsOn: [addOns]"), `there is no node "addOns"`},
	})
	expectRefusals(t, load(t, withPools+`environments: e: addOns: a: {sidecars: s: image: "s:1", allowPatch: ["dnsConfig"]}`), map[string]refusal{
		"OtherHosts":      {app("podPatch: {dnsConfig: {searches: [a]}, hostAliases: [{ip: 127.0.0.1, hostnames: [logs]}]}"), "spec.app.podPatch.hostAliases: the add-on a"},
		"SharedProcesses": {app("podPatch: {shareProcessNamespace: true}"), "spec.app.podPatch.shareProcessNamespace: the add-on a"},
	})
}

func TestAPatchThatRemovesARuleLeavesTheAddOns(t *testing.T) {
	out := mustExpand(t, load(t, withAddOns), "app: {image: 'a:1', podPatch: {affinity: null, nodeSelector: null}}")
	spec := rendered(out, "app", "Deployment").Map("spec", "template", "spec")
	NewWithT(t).Expect(spec).To(And(HaveKeyWithValue("nodeSelector", HaveKey("tier")), HaveKeyWithValue("affinity", HaveKey("nodeAffinity"))))
}

func TestAnAddOnsFaultIsTheCatalogs(t *testing.T) {
	const config = `#workload: _, kinds: [{apiVersion: "v1", kind: "ConfigMap"}], objects: c: {%s manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "c", data: id: #workload.id}}`
	for name, tc := range map[string]struct{ addOns, want string }{
		"NoSuchField":     {`a: {#workload: _, labels: a: #workload.nmae}`, "nmae"},
		"NoSuchValue":     {`a: {#env: _, labels: a: #env.values.team}`, "team"},
		"OnlyForOne":      {`a: {#workload: _, if #workload.key == "w" {labels: a: "b c"}}`, "a valid label"},
		"TwoAddOns":       {`{a: labels: x: "1", b: labels: x: "2"}`, `addOns.a: sets x to "1", at odds with another add-on`},
		"OneNameForMany":  {"a: {" + strings.Replace(config, "%s", "", 1) + "}", "ConfigMap c is given twice"},
		"ContentsOneName": {"a: {" + strings.Replace(config, "%s", `named: "Content",`, 1) + "}", "its ConfigMap c has the name of one of app"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := expand.Claim(load(t, `environments: e: {namespaces: ["*"], addOns: `+tc.addOns+"}"), newClaim(t, "app: {image: 'a:1'}, workers: {w: {}}"), "")
			problems, _ := errors.AsType[claim.Problems](err)
			NewWithT(t).Expect(problems).To(HaveEach(And(
				HaveField("InCatalog", true), HaveField("Message", And(ContainSubstring("catalog.cue:5:"), ContainSubstring(tc.want))),
			)))
		})
	}
}

func TestAnAddOnChoosesItsWorkloadsAndMayRefuseThem(t *testing.T) {
	g := NewWithT(t)
	c := load(t, withPools+`environments: e: addOns: a: {
	#workload: _
	sections: ["jobs", "infra"]
	manifests: "Allow"
	labels: kind: #workload.section
	if #workload.key == "big" {problems: image: "is too big"}
	kinds: [{apiVersion: "v1", kind: "ConfigMap"}]
	objects: one: manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: #workload.claim + "-all"}
}`)
	out := mustExpand(t, c, "app: {image: 'a:1'}, jobs: {j: {when: Once}}, infra: {db: {postgres: {}}, key: {random: {}}}, manifests: {m: {sourceRef: {name: s}}}")
	for id, want := range map[string][2]string{"app": {"Deployment", ""}, "jobs.j": {"Job", "jobs"}, "infra.db": {"StatefulSet", "infra"}} {
		g.Expect(edition.PodTemplate(rendered(out, id, want[0])).Label("kind")).To(Equal(want[1]), id)
	}
	g.Expect(out.Node(graph.AddOnsID)).To(And(HaveField("Needs", BeEmpty()), HaveField("Objects", HaveLen(1))))
	g.Expect(out.Node("jobs.j").Needs).To(ContainElement(graph.AddOnsID))
	g.Expect(out.Node("infra.key").Needs).To(BeEmpty())
	expectRefusals(t, c, map[string]refusal{"Problem": {"jobs: {big: {image: 'a:1', when: Once}}", "spec.jobs.big.image: is too big"}})
}

func TestAnotherEnvironmentsAddOnsChangeNothing(t *testing.T) {
	const spec = "app: {image: 'a:1', port: 80, env: {U: $(infra.db.url)}}, jobs: {j: {when: Once}}, infra: {db: {postgres: {}}}, manifests: {m: {sourceRef: {name: s}}}"
	without, _ := json.Marshal(mustExpand(t, load(t, withPools), spec))
	with, _ := json.Marshal(mustExpand(t, load(t, withPools+`environments: other: addOns: a: labels: a: "b"`), spec))
	NewWithT(t).Expect(string(with)).To(Equal(string(without)))
}
