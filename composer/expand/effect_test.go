package expand_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/resource"
)

func TestPromise11ALocalPlacementTakesNoSelector(t *testing.T) {
	const placed, why = "placement: {strategy: Local, clusterSelector: {matchLabels: {gpu: a}}}", "placement.clusterSelector: picks peer clusters, never nodes"
	expectRefusals(t, builtin(t), map[string]refusal{
		"Workload": {app(placed), "spec.app." + why},
		"Claim":    {app("") + "workers: {w: {}}, " + placed, "spec." + why},
		"Job":      {"jobs: {j: {image: x, when: Once, " + placed + "}}", "spec.jobs.j." + why},
		"Wave":     {app("rollout: {waves: [{name: a, " + placed + "}]}"), "spec.app.rollout.waves[0]." + why},
	})
	c := load(t, `environments: e: {namespaces: ["*"], defaults: workloads: placement: {strategy: "Remote", clusterSelector: matchLabels: a: "b"}}`)
	mustExpand(t, c, app("placement: {strategy: Local}"))
}

func TestPromise11AnAmountInTheWrongUnit(t *testing.T) {
	expectRefusals(t, builtin(t), map[string]refusal{
		"Memory":  {app("resources: {limits: {memory: 512m}}"), "limits.memory: 512m is 0.512 bytes; did you mean 512Mi?"},
		"NoUnit":  {app("resources: {requests: {memory: 512}}"), "did you mean 512Mi?"},
		"Storage": {app("sidecars: {s: {resources: {limits: {ephemeral-storage: 2000m}}}}"), "did you mean 2000Mi?"},
		"Scratch": {app("volumes: {v: {mountPath: /v, emptyDir: {sizeLimit: 64m}}}"), "sizeLimit: 64m is 0.064 bytes; did you mean 64Mi?"},
		"CPU":     {app("resources: {requests: {cpu: 500Mi}}"), "did you mean 500m?"},
	})
	for _, memory := range []string{"0", "0.1Gi", "500M", "536870912", "1288490188800m"} {
		mustExpand(t, builtin(t), app("resources: {requests: {cpu: 500m, memory: "+memory+"}, limits: {example.com/gpu: 1}}"))
	}
}

func TestPromise11TwoRoutesForTheSameRequests(t *testing.T) {
	routes := func(a, b string) string {
		return app("port: 80, routes: {a: {host: a.example, " + a + "}, b: {host: a.example, " + b + "}}")
	}
	expectRefusals(t, builtin(t), map[string]refusal{
		"OneWorkload":  {routes("", ""), "spec.app.routes.b: takes a.example/, as spec.app.routes.a does"},
		"Slash":        {routes("path: /api", "path: /api/"), "takes a.example/api/"},
		"WithoutTLS":   {routes("", "tls: false"), "takes a.example/"},
		"TwoWorkloads": {routes("", "path: /b") + "workers: {w: {port: 80, routes: {r: {host: a.example}}}}", "spec.workers.w.routes.r: takes"},
	})
	mustExpand(t, builtin(t), routes("", "path: /api"))
	mustExpand(t, load(t, `environments: e: {namespaces: ["*"], routes: kind: "Gateway"}`), routes("", "tls: false"))
}

func TestPromise11NothingIsMountedBelowAFile(t *testing.T) {
	const below = "lies below the file /a"
	expectRefusals(t, builtin(t), map[string]refusal{
		"File":      {app("files: {/a: x, /a/b: x}") + "workers: {w: {}}", "/a/b " + below},
		"Inherited": {app("files: {/a: x}") + "workers: {w: {files: {/a/b/c: x}}}", "/a/b/c " + below},
		"Volume":    {app("files: {/a: x}, volumes: {v: {mountPath: /a/v, emptyDir: {}}}"), "spec.app.volumes.v.mountPath: /a/v " + below},
		"Sidecar":   {app("files: {/a: x}, volumes: {v: {mountPath: /v, emptyDir: {}}}, sidecars: {s: {mounts: {v: /a/v}}}"), "spec.app.sidecars.s.mounts.v: /a/v " + below},
		"Slash":     {app("files: {/a: x, /a/: x}"), "is the same file as /a"},
	})
	mustExpand(t, builtin(t), app("files: {/a/b: x, /a/bc: x}, volumes: {v: {mountPath: /a, emptyDir: {}}}"))
}

func TestTheDefaultDeadlineCoversTheProbes(t *testing.T) {
	const slow = "probes: {startup: {failureThreshold: 90}}"
	for name, tc := range map[string]struct {
		fields string
		want   time.Duration
	}{
		"Quick":     {"probes: {startup: {failureThreshold: 30}}", 10 * time.Minute},
		"Slow":      {slow, 20 * time.Minute},
		"Delayed":   {"probes: {readiness: {initialDelaySeconds: 900}}", 20 * time.Minute},
		"InBatches": {slow + ", replicas: 9", 65 * time.Minute},
		"AtOnce":    {slow + ", replicas: 9, rollout: {strategy: Recreate}", 20 * time.Minute},
		"Given":     {slow + ", rollout: {deadline: 10m}", 10 * time.Minute},
		"Endless":   {"replicas: 4, probes: {startup: {failureThreshold: 86400, periodSeconds: 86400}}", 168 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			expanded := mustExpand(t, builtin(t), app("port: 80, "+tc.fields))
			g.Expect(expanded.Node("app").Timeout).To(Equal(tc.want))
			g.Expect(rendered(expanded, "app", "Deployment").Int("spec", "progressDeadlineSeconds")).To(BeNumerically(">", tc.want.Seconds()))
		})
	}
}

func TestAPatchReachesEveryPod(t *testing.T) {
	c := load(t, `environments: std.environments, workloads: service: {
		input?: _
		if input != _|_ {
			output: objects: trust: {named: "Content", manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "trust", data: ca: "x"}}
			output: objects: deployment0: manifest: spec: template: spec: {
				containers: [{stdin: true}]
				volumes: [{name: "trust", configMap: name: "$(object.trust)"}]
				affinity: podAffinity: {}
			}
		}}`)
	pod := func(deployment resource.Object) resource.Object { return deployment.Map("spec", "template", "spec") }
	patched := And(HaveKey("volumes"), HaveKeyWithValue("containers", ConsistOf(HaveKey("stdin"))), HaveKeyWithValue("affinity", HaveKey("podAffinity")))

	t.Run("Canary", func(t *testing.T) {
		g := NewWithT(t)
		expanded := mustExpand(t, c, app("rollout: {canary: [{percent: 50}]}"))
		n := expanded.Node("app")
		step := composer.RenderStage(expanded, n, n.Stages[0])
		g.Expect(step).To(HaveLen(2))
		g.Expect(step[1].Ref().Name).To(Equal("shop-canary"))
		g.Expect(pod(step[1])).To(patched)
		g.Expect(pod(step[1]).List("volumes")[0].Text("configMap", "name")).To(Equal(step[0].Ref().Name))
	})
	t.Run("StatefulSet", func(t *testing.T) {
		g := NewWithT(t)
		expanded := mustExpand(t, c, app("volumes: {data: {mountPath: /data, perPod: {size: 1Gi}}}"))
		set := rendered(expanded, "app", "StatefulSet")
		g.Expect(pod(set)).To(patched)
		g.Expect(set.Map("spec")).NotTo(Or(HaveKey("strategy"), HaveKey("progressDeadlineSeconds")))
		g.Expect(expanded.Node("app").Objects).NotTo(ContainElement(HaveField("Ref.Kind", "Deployment")))
	})
	t.Run("Waves", func(t *testing.T) {
		g := NewWithT(t)
		expanded := mustExpand(t, c, "offloading: {}, "+app("rollout: {waves: [{name: a, placement: {strategy: Remote}}, {name: b, placement: {strategy: Local}}]}"))
		objects := composer.Render(expanded, expanded.Node("app"))
		second := objects[len(objects)-1]
		g.Expect(second.Ref().Name).To(Equal("shop-b"))
		g.Expect(pod(second)).To(And(patched, Not(HaveKey("tolerations"))))
		g.Expect(asJSON(pod(second)["affinity"])).To(And(ContainSubstring(`"NotIn"`), Not(ContainSubstring(`"In"`))))
	})
}

func TestAStrangersImageInheritsNoRightUnasked(t *testing.T) {
	const password = "env: {P: $(infra.db.password)}"
	spec := func(appImage, appFields, worker string) string {
		return "app: {image: '" + appImage + "', " + appFields + "}, workers: {w: {" + worker + "}}, infra: {b: {bucket: {}}, db: {postgres: {subnetIds: [a, b]}}}"
	}
	shop := func(appFields, worker string) string { return spec("ghcr.io/acme/shop", appFields, worker) }
	expectRefusals(t, builtin(t), map[string]refusal{
		"Output":       {shop(password, "image: 'redis:7'"), "spec.workers.w.image: redis:7 has another owner than the app's ghcr.io/acme/shop, and would inherit the app's env.P; set inherit: false"},
		"Secret":       {shop("env: {P: $(secrets.s.k)}", "image: redis"), "the app's env.P"},
		"File":         {shop("files: {/p: $(infra.db.password)}", "image: redis"), "the app's files./p"},
		"EnvFrom":      {shop("envFrom: {secrets: [s]}", "image: redis"), "the app's envFrom.secrets"},
		"Access":       {shop("access: {b: read}", "image: redis"), "the app's access.b"},
		"Account":      {shop("serviceAccountName: a", "image: redis"), "the app's serviceAccountName"},
		"SameRegistry": {shop(password, "image: ghcr.io/other/shop"), "another owner"},
		"Official":     {spec("wordpress", password, "image: redis"), "another owner"},
		"Job":          {shop(password, "") + ", jobs: {j: {image: redis, when: Once}}", "spec.jobs.j.image: redis has another owner"},
	})
	for name, accepted := range map[string]string{
		"Trusted":    shop(password, "image: redis, inherit: true"),
		"Apart":      shop(password, "image: redis, inherit: false"),
		"SameOwner":  shop(password, "image: ghcr.io/acme/tools/mail"),
		"OwnAccount": spec("1.dkr.ecr.example/shop", password, "image: 1.dkr.ecr.example/mail"),
		"NoSecret":   shop("env: {H: $(infra.db.host)}", "image: redis"),
		"Replaced":   shop(password, "image: redis, env: {P: none}"),
	} {
		t.Run(name, func(t *testing.T) { mustExpand(t, builtin(t), accepted) })
	}
}

func TestAPolicyCoversEveryContainer(t *testing.T) {
	policy := func(rule string) string {
		return `environments: e: {namespaces: ["*"], policy: p: {message: "no", require: {workloads: {` + rule + `}, jobs: workloads}}}`
	}
	c := load(t, policy(`image: "x", resources: limits: memory: _, env?: DEBUG?: "0"`))
	expectRefusals(t, c, map[string]refusal{
		"Image":     {app(limits + ", sidecars: {s: {image: other, " + limits + "}}"), "spec.app.sidecars.s.image: no (policy p"},
		"Resources": {app(limits + ", initContainers: {s: {}}"), "spec.app.initContainers.s.resources.limits.memory: no"},
		"Env":       {app(limits + ", sidecars: {s: {env: {DEBUG: '1'}, " + limits + "}}"), "spec.app.sidecars.s.env.DEBUG: no"},
		"Job":       {"jobs: {j: {image: x, when: Once, " + limits + ", sidecars: {s: {}}}}", "spec.jobs.j.sidecars.s.resources"},
		"Once":      {"app: {image: other, " + limits + ", sidecars: {s: {" + limits + "}}}", "spec.app.image: no"},
	})
	mustExpand(t, c, app(limits+", sidecars: {s: {"+limits+"}}"))
	mustExpand(t, load(t, policy(`image: "x", sidecars: [string]: image: "proxy"`)), app("sidecars: {s: {image: proxy}}"))
}

func TestAMessageNamesTheWayOut(t *testing.T) {
	expectRefusals(t, builtin(t), map[string]refusal{
		"ServicePort": {app("port: 80, servicePort: 8080"), `did you mean "ports.<name>.servicePort"?`},
		"SameNumber":  {app("ports: {a: {port: 1}, b: {port: 2, servicePort: 1}}"), "give one of them another servicePort"},
		"Root":        {app("security: {runAsUser: 0}"), "no pod runs as root, so give the id of the image's own user"},
		"ProbePort":   {app("port: 80, probes: {readiness: {port: 80}}"), "or http for the workload's port"},
		"RoutePort":   {app("port: 80, routes: {r: {host: a.example, port: '80'}}"), "or http for the workload's port"},
	})
	_, err := expand.Claim(builtin(t), newClaim(t, app("colour: red")), "")
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp("unknown field; the choices are access, .*, volumes$")))
}
