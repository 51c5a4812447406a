//go:build e2e

package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
)

type claimEdit struct{ name, patch string }

func TestEditsToAService(t *testing.T) {
	walk(newTenant(t, "edits-service"), `app: {image: "web:1"}`, []claimEdit{
		{"a port", `app: {port: 8080, routes: {web: {host: a.example.com}}, probes: {readiness: {path: /ready}, liveness: {}}}`},
		{"another number", `app: {port: 9090, probes: {readiness: {path: null, grpc: true}, liveness: {command: [ok]}}}`},
		{"named ports", `app: {port: null, ports: {http: {port: 80}, dns: {port: 53}}, routes: {web: {tls: false}}}`},
		{"swapped numbers, which takes a gap", `app: {ports: {http: {port: 53}, dns: {port: 80}}, rollout: {strategy: Recreate}, probes: {readiness: {grpc: null}, liveness: null}}`},
		{"one number, two protocols", `app: {ports: {dns: {port: 53, protocol: UDP}}}`},
		{"a renamed port", `app: {ports: {http: null, web: {port: 53, appProtocol: http}}, rollout: null, probes: null, routes: {web: {port: web}}}`},
		{"no ports", `app: {ports: null, routes: null, disruptionBudget: {maxUnavailable: 1}}`},
		{"volumes", `app: {volumes: {a: {mountPath: /a, emptyDir: {}}, b: {mountPath: /b, config: given}}, disruptionBudget: {maxUnavailable: null, minAvailable: 50%}}`},
		{"other kinds of volume, at swapped paths", `app: {volumes: {a: {mountPath: /b, emptyDir: null, secret: given}, b: {mountPath: /a, config: null, emptyDir: {medium: Memory}}}}`},
		{"a sidecar", `app: {sidecars: {side: {env: {A: plain}, mounts: {a: /a}}}, env: {A: plain}, files: {/etc/a: one}, rollout: {strategy: Recreate}}`},
		{"the sidecar as an init container", `app: {sidecars: null, initContainers: {side: {env: {A: $(pod.name)}}}, env: {A: $(secrets.given.key)}, files: {/etc/a: two}}`},
		{"rolling updates again", `app: {env: {A: plain}, volumes: null, files: null, rollout: {strategy: RollingUpdate}, disruptionBudget: null}`},
	})
}

func TestEditsToARollout(t *testing.T) {
	walk(newTenant(t, "edits-rollout"), `app: {image: "web:1", replicas: 2, resources: {requests: {cpu: 100m, memory: 1Mi}}}`, []claimEdit{
		{"canary", `app: {image: "web:2", rollout: {canary: [{percent: 50, pause: 0s}]}}`},
		{"waves", `app: {image: "web:3", rollout: {canary: null, waves: [{name: a, placement: {strategy: Local}}, {name: b, placement: {strategy: Local}}]}}`},
		{"waves the other way round", `app: {rollout: {waves: [{name: b, placement: {strategy: Local}}, {name: a, replicas: 1, placement: {strategy: Local}}]}}`},
		{"autoscaling", `app: {rollout: null, autoscaling: {min: 2, max: 3}}`},
		{"another metric, and a canary", `app: {image: "web:4", autoscaling: {memory: 50}, rollout: {canary: [{percent: 50, pause: 0s}]}}`},
		{"no pods", `app: {image: "web:5", autoscaling: null, replicas: 0}`},
		{"pods again", `app: {replicas: 1, rollout: null}`},
	})
}

func TestEditsToAJob(t *testing.T) {
	walk(newTenant(t, "edits-job"), `{app: {image: "web:1"}, jobs: {task: {schedule: "0 6 1 1 *", timeZone: Asia/Tokyo}}}`, []claimEdit{
		{"a migration", `jobs: {task: {schedule: null, timeZone: null, when: BeforeRollout}}`},
		{"its pod", `jobs: {task: {labels: {tier: db}, files: {/etc/a: one}, retries: 2, timeout: 2h}}`},
		{"the other side of the rollout", `jobs: {task: {when: AfterRollout}}`},
		{"a schedule again", `jobs: {task: {when: null, schedule: "0 7 1 1 *", concurrency: Replace}}`},
		{"a worker of the same name", `{jobs: null, workers: {task: {files: {/etc/a: one}}}}`},
		{"a job of the same name", `{workers: null, jobs: {task: {when: Once}}}`},
	})
}

func TestEditsToAccess(t *testing.T) {
	walk(newTenant(t, "edits-access"), `{app: {image: "web:1"}, infra: {assets: {bucket: {}}}}`, []claimEdit{
		{"access", `app: {access: {assets: read}}`},
		{"an account of its own", `app: {access: null, serviceAccountName: given}`},
		{"the default account", `app: {serviceAccountName: null}`},
	})
}

// walk takes a claim through edits. After each, its objects are those that a first install would make.
func walk(n *scenario.Tenant, spec string, edits []claimEdit) {
	n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: given}, stringData: {key: value}}`)
	n.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: given}}`)
	n.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: given}}`)
	c := n.Claim("web", spec)
	c.Await(claim.Ready)
	stable := c.One(scenario.Deployment, "app")
	for _, e := range edits {
		c.T.Log("editing: " + e.name)
		c.Edit(e.patch)
		c.Await(claim.Ready)
		want := freshInstall(c)
		c.Eventually(func() map[string]any { return installed(c) }).Should(BeComparableTo(want), e.name)
	}
	c.Expect(c.Get(scenario.Deployment, "web").UID()).To(Equal(stable.UID()), "no edit replaces the Deployment")
}

var workloadKinds = []schema.GroupVersionKind{scenario.Deployment, scenario.CronJob, scenario.Service, ingressKind, autoscalerKind, budgetKind}

func installed(c *scenario.Claim) map[string]any {
	specs := map[string]any{}
	for _, kind := range workloadKinds {
		for _, o := range c.Objects(kind, "") {
			specs[o.Ref().String()] = comparableSpec(o)
		}
	}
	return specs
}

// freshInstall returns the specs that the API server would give the claim's objects if none of them existed.
func freshInstall(c *scenario.Claim) map[string]any {
	builtin, err := catalog.Builtin()
	c.Expect(err).NotTo(HaveOccurred())
	g, err := expand.Claim(builtin, claim.FromObject(c.Object()), "")
	c.Expect(err).NotTo(HaveOccurred())
	specs := map[string]any{}
	for _, node := range g.Nodes {
		for _, o := range composer.Render(g, node) {
			if !slices.Contains(workloadKinds, scenario.Unstructured(o).GroupVersionKind()) {
				continue
			}
			name := o.Ref().String()
			o.Set("fresh", "metadata", "name")
			o, err := dryRun(c.Tenant, o)
			c.Expect(err).NotTo(HaveOccurred())
			if o.Ref().Kind == "Deployment" && c.Object().Get("spec", "app", "autoscaling") != nil {
				o.Set(c.Object().Get("spec", "app", "autoscaling", "min"), "spec", "replicas")
			}
			specs[name] = comparableSpec(o)
		}
	}
	return specs
}

// unbound matches what differs between a rendered object and a released one: a digest in a name, and a role's ARN.
var unbound = regexp.MustCompile(`-(files|checksum)-[0-9a-z]+"|"platform.purlin.dev/role":"[^"]*"`)

func comparableSpec(o resource.Object) any {
	spec := o.Map("spec")
	delete(spec, "clusterIP")
	delete(spec, "clusterIPs")
	text, _ := json.MarshalIndent(spec, "", "")
	return strings.Split(unbound.ReplaceAllString(strings.ReplaceAll(string(text), `": `, `":`), "..."), "\n")
}
