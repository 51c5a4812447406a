package expand_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
)

func TestEdges(t *testing.T) {
	const flux = "manifests: {m: {sourceRef: {name: s}}}, "
	cases := map[string]struct {
		spec string
		want map[string][]string
	}{
		"InheritedReference": {
			app("env: {A: $(infra.b.name)}") + "workers: {w: {}, own: {image: x, inherit: false}, other: {env: {A: a}}}, " + bucket,
			map[string][]string{"app": {"infra.b"}, "workers.w": {"infra.b"}, "workers.own": nil, "workers.other": nil},
		},
		"Runs": {
			app("") + flux + "workers: {w: {}}, jobs: {m: {when: BeforeRollout}, a: {when: AfterRollout}, o: {when: Once}, c: {schedule: '@daily'}}",
			map[string][]string{
				"jobs.m": nil, "app": {"jobs.m"}, "workers.w": {"jobs.m"}, "manifests.m": {"jobs.m"}, "jobs.c": {"jobs.m"}, "jobs.o": {"jobs.m"},
				"jobs.a": {"app", "jobs.m", "manifests.m", "workers.w"},
			},
		},
		"MigrationNeedsManifests": {
			app("") + flux + "jobs: {m: {when: BeforeRollout, dependsOn: [manifests.m]}}",
			map[string][]string{"manifests.m": nil, "jobs.m": {"manifests.m"}, "app": {"jobs.m"}},
		},
		"MigrationWaitsForWhatTheAppDoes": {
			app("dependsOn: [workers.db, manifests.m, infra.b]") + flux + "workers: {db: {image: postgres, inherit: false}}, jobs: {m: {when: BeforeRollout}}, " + bucket,
			map[string][]string{"workers.db": nil, "manifests.m": nil, "jobs.m": {"infra.b", "manifests.m", "workers.db"}},
		},
		"MigrationStillPrecedesWhatNeedsIt": {
			app("dependsOn: [workers.api, workers.proxy, workers.told, jobs.seed]") + "jobs: {m: {when: BeforeRollout}, seed: {when: Once, image: seed}}, workers: {" +
				"api: {}, proxy: {image: proxy, inherit: false, dependsOn: [workers.api]}, told: {image: other, inherit: false, dependsOn: [jobs.m]}}",
			map[string][]string{"jobs.m": nil, "workers.api": {"jobs.m"}, "workers.told": {"jobs.m"}, "jobs.seed": {"jobs.m"}},
		},
		"Access": {app("access: {b: read}") + bucket, map[string][]string{"identity": {"infra.b"}, "app": {"identity"}}},
		"Placement": {
			app("") + "placement: {strategy: Remote}, workers: {w: {placement: {strategy: Local}}}, jobs: {j: {when: Once}}",
			map[string][]string{"app": {"offloading"}, "workers.w": nil, "jobs.j": nil},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			expanded := mustExpand(t, builtin(t), tc.spec)
			for id, needs := range tc.want {
				NewWithT(t).Expect(expanded.Node(id).Needs).To(Equal(needs), id)
			}
		})
	}
}

func container(deployment resource.Object) resource.Object {
	return deployment.List("spec", "template", "spec", "containers")[0]
}

func asJSON(v any) []byte {
	text, _ := json.Marshal(v)
	return text
}

func TestEnv(t *testing.T) {
	g := NewWithT(t)
	expanded := mustExpand(t, builtin(t), app(`env: {
		A: 'http://$(HOST)', HOST: $(claim.name).$(env.region), LITERAL: $$(a.b), BOUND: 'x$(infra.b.name|urlencode)',
		KEY: $(secrets.api.tls.key), LEVEL: $(configs.log.level), POD: $(pod.name)}`)+bucket)
	secret := rendered(expanded, "app", "Secret")
	g.Expect(secret["stringData"]).To(Equal(map[string]any{"BOUND": "x$(infra.b.name|urlencode)"}))
	g.Expect(asJSON(container(rendered(expanded, "app", "Deployment"))["env"])).To(MatchJSON(`[
		{"name": "HOST", "value": "shop.us-east-1"},
		{"name": "A", "value": "http://$(HOST)"},
		{"name": "BOUND", "valueFrom": {"secretKeyRef": {"name": "` + secret.Ref().Name + `", "key": "BOUND"}}},
		{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "api", "key": "tls.key"}}},
		{"name": "LEVEL", "valueFrom": {"configMapKeyRef": {"name": "log", "key": "level"}}},
		{"name": "LITERAL", "value": "$$(a.b)"},
		{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]`))
}

func TestInheritance(t *testing.T) {
	g := NewWithT(t)
	expanded := mustExpand(t, builtin(t), app("port: 80, replicas: 3, command: [a], env: {A: a, B: b}, security: {runAsUser: 5}, sidecars: {s: {}}")+"workers: {w: {env: {B: own}}}")
	worker := rendered(expanded, "workers.w", "Deployment")
	g.Expect(container(worker)).To(And(HaveKeyWithValue("image", "x"), Not(HaveKey("ports")), Not(HaveKey("command"))))
	g.Expect(asJSON(container(worker)["env"])).To(MatchJSON(`[{"name": "A", "value": "a"}, {"name": "B", "value": "own"}]`))
	g.Expect(worker.Int("spec", "template", "spec", "securityContext", "runAsUser")).To(BeEquivalentTo(5))
	g.Expect(worker.Int("spec", "replicas")).To(BeEquivalentTo(1))
	g.Expect(worker.Get("spec", "template", "spec", "initContainers")).To(BeNil())
}

func TestPromise9TextStaysText(t *testing.T) {
	g := NewWithT(t)
	const text = "\\(input) \"#\"\"\" ${{ .x }} %{if} {{x}} _|_ \n\t\u2028<&>\\u0024(a.b) é"
	quoted := string(asJSON(text))
	expanded := mustExpand(t, builtin(t), app("args: ["+quoted+"], files: {/f: "+quoted+"}")+
		"infra: {m: {module: {source: modules, path: m, variables: {v: {'#a': "+quoted+", _b: 1, 'let': [true, null]}}}}}")
	g.Expect(container(rendered(expanded, "app", "Deployment"))["args"]).To(ConsistOf(text))
	g.Expect(rendered(expanded, "app", "ConfigMap")["data"]).To(ConsistOf(text))
	terraform := rendered(expanded, "infra.m", "Terraform")
	g.Expect(variables(terraform)).To(Equal(map[string]any{"v": map[string]any{"#a": text, "_b": 1.0, "let": []any{true, nil}}}))
	g.Expect(terraform.Map("spec")).NotTo(HaveKey("values"), "tofu-controller runs values as a template")
}

func TestSensitiveInputsGoThroughASecret(t *testing.T) {
	g := NewWithT(t)
	expanded := mustExpand(t, builtin(t), `infra: {db: {postgres: {subnetIds: [a, b]}},
		m: {module: {source: modules, path: m}, inputs: {url: 'u:$(infra.db.password)', host: $(infra.db.host)}}}`)
	terraform, secret := rendered(expanded, "infra.m", "Terraform"), rendered(expanded, "infra.m", "Secret")
	g.Expect(variables(terraform)).To(Equal(map[string]any{"host": "$(infra.db.host)"}))
	g.Expect(secret["stringData"]).To(Equal(map[string]any{"url": "u:$(infra.db.password)"}))
	g.Expect(terraform.List("spec", "varsFrom")[0].Text("name")).To(Equal(secret.Ref().Name))
}

func TestNames(t *testing.T) {
	g := NewWithT(t)
	names := func(name, namespace, key, more string) (object, cloud string) {
		c := newClaim(t, "infra: {"+key+": {bucket: {}, "+more+"}}")
		c.Name, c.Namespace = name, namespace
		expanded, err := expand.Claim(builtin(t), c, "")
		g.Expect(err).NotTo(HaveOccurred())
		terraform := rendered(expanded, "infra."+key, "Terraform")
		return terraform.Ref().Name, variables(terraform)["name"].(string)
	}
	object, cloud := names("a-b", "ns", "c", "")
	other, _ := names("a", "ns", "b-c", "")
	g.Expect(other).NotTo(Equal(object))
	_, elsewhere := names("a-b", "ns2", "c", "")
	g.Expect(elsewhere[len(elsewhere)-8:]).NotTo(Equal(cloud[len(cloud)-8:]))

	moved, movedCloud := names("a-b", "ns", "d", "movedFrom: c")
	g.Expect([]string{moved, movedCloud}).To(Equal([]string{object, cloud}))

	object, cloud = names("a--"+strings.Repeat("x", 60), "1"+strings.Repeat("y", 62), strings.Repeat("z", 40), "")
	g.Expect(len(object)).To(BeNumerically("<=", 46))
	g.Expect(cloud).To(And(MatchRegexp(`^[a-z][-a-z0-9]{0,47}$`), Not(ContainSubstring("--"))))
}

func TestGraphSurvivesJSON(t *testing.T) {
	g := NewWithT(t)
	expanded := mustExpand(t, builtin(t), app("access: {b: read}, env: {A: $(infra.b.name)}, rollout: {canary: [{percent: 10}]}")+bucket)
	var back graph.Graph
	g.Expect(json.Unmarshal(asJSON(expanded), &back)).To(Succeed())
	g.Expect(rendered(&back, "app", "Deployment")).To(Equal(rendered(expanded, "app", "Deployment")))
	g.Expect(asJSON(back)).To(Equal(asJSON(expanded)))
}
