package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/resource"
)

const (
	mountsData   = "volumes: {data: {mountPath: /data, infra: data}}"
	mountsPerPod = "volumes: {data: {mountPath: /data, perPod: {size: 1Gi}}}"
)

func dataVolume(mode string) string {
	return ", infra: {data: {volume: {size: 1Gi, accessMode: " + mode + "}}}"
}

func TestPodsThatShareAVolumeMeetOnItsNode(t *testing.T) {
	g := NewWithT(t)
	graph := mustExpand(t, builtin(t), `
		app: {image: x, security: {runAsUser: 7}, sidecars: {s: {mounts: {logs: /l}}},
		  volumes: {data: {mountPath: /data, infra: data}, logs: {mountPath: /logs, infra: data, subPath: logs}}},
		workers: {w: {replicas: 2}}, jobs: {backup: {schedule: "@daily", `+mountsData+`}}`+dataVolume("ReadWriteOnce"))
	g.Expect(graph.Node("app").Needs).To(ConsistOf("infra.data"))
	g.Expect(graph.Node("workers.w").Needs).To(BeEmpty())

	app := rendered(graph, "app", "Deployment")
	g.Expect(app.Map("spec", "strategy")).To(Equal(resource.Object{"type": "Recreate"}))
	pod, logs := app.Map("spec", "template", "spec"), And(HaveKeyWithValue("name", "data"), HaveKeyWithValue("subPath", "logs"))
	g.Expect(pod.List("volumes")).To(HaveLen(1))
	g.Expect(pod.List("volumes")[0].Text("persistentVolumeClaim", "claimName")).To(Equal(rendered(graph, "infra.data", "PersistentVolumeClaim").Ref().Name))
	g.Expect(pod.List("containers")[0].List("volumeMounts")).To(ConsistOf(Not(HaveKey("subPath")), logs))
	g.Expect(pod.List("initContainers")[0].List("volumeMounts")).To(ConsistOf(logs))
	g.Expect(pod.Int("securityContext", "fsGroup")).To(BeEquivalentTo(7))

	job := rendered(graph, "jobs.backup", "CronJob").Map("spec", "jobTemplate", "spec", "template")
	terms := job.List("spec", "affinity", "podAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
	g.Expect(terms).To(HaveLen(1))
	g.Expect(pod.Get("affinity")).To(Equal(job.Get("spec", "affinity")))
	for label, value := range terms[0].Map("labelSelector", "matchLabels") {
		g.Expect([]string{job.Label(label), app.Map("spec", "template").Label(label)}).To(HaveEach(value))
	}
}

func TestAVolumeOfManyNodesLeavesTheRolloutAlone(t *testing.T) {
	g := NewWithT(t)
	app := rendered(mustExpand(t, builtin(t), "app: {image: x, replicas: 3, "+mountsData+"}"+dataVolume("ReadWriteMany")), "app", "Deployment")
	g.Expect(app.Text("spec", "strategy", "type")).To(Equal("RollingUpdate"))
	g.Expect(app.Get("spec", "template", "spec", "affinity", "podAffinity")).To(BeNil())
}

func TestAVolumeForEachPodMakesAStatefulSet(t *testing.T) {
	g := NewWithT(t)
	graph := mustExpand(t, builtin(t), "app: {image: x, autoscaling: {max: 3}, resources: {requests: {cpu: 1}}, "+mountsPerPod+"}")
	g.Expect(rendered(graph, "app", "Deployment")).To(BeNil())
	set, service := rendered(graph, "app", "StatefulSet").Map("spec"), rendered(graph, "app", "Service")
	g.Expect(set).NotTo(HaveKey("replicas"))
	g.Expect(set.List("volumeClaimTemplates")[0].Text("spec", "resources", "requests", "storage")).To(Equal("1Gi"))
	g.Expect(set.Get("template", "spec", "volumes")).To(BeNil())
	g.Expect(set.Text("serviceName")).To(Equal(service.Ref().Name))
	g.Expect(service.Text("spec", "clusterIP")).To(Equal("None"))
	g.Expect(rendered(graph, "app", "HorizontalPodAutoscaler").Text("spec", "scaleTargetRef", "kind")).To(Equal("StatefulSet"))
}

func TestVolumesRefuse(t *testing.T) {
	once := func(app string) string {
		return "app: {image: x, " + mountsData + ", " + app + "}" + dataVolume("ReadWriteOnce")
	}
	expectRefusals(t, builtin(t), map[string]refusal{
		"ASecondReplica":  {once("replicas: 2"), "replicas: must be at most 1, since one node at a time can mount infra.data"},
		"AnAutoscaler":    {once("autoscaling: {max: 2}"), "autoscaling.max: must be at most 1"},
		"ACanary":         {once("rollout: {canary: [{percent: 50}]}"), "rollout.canary: runs two pods at once"},
		"ARollingUpdate":  {once("rollout: {strategy: RollingUpdate}"), "must be Recreate or left out"},
		"APeer":           {once("placement: {strategy: Remote}") + ", offloading: {}", "its pods cannot leave it"},
		"ASecondPod":      {"app: {image: x, " + mountsData + "}, workers: {w: {" + mountsData + "}}" + dataVolume("ReadWriteOncePod"), "app mounts it already"},
		"NoEntry":         {"app: {image: x, " + mountsData + "}", "there is no infra.data"},
		"ABucket":         {"app: {image: x, " + mountsData + "}, infra: {data: {bucket: {}}}", "infra.data is not a volume"},
		"ARef":            {"app: {image: x, " + mountsData + "}, infra: {data: {ref: {claim: a, key: b}}}", "is another claim's"},
		"ASizeInBytes":    {"app: {image: x, " + mountsData + "}, infra: {data: {volume: {size: '20'}}}", "at least 1Mi"},
		"AClimbingPath":   {"app: {image: x, volumes: {a: {mountPath: /a, emptyDir: {}, subPath: ../b}}}", "a path inside the volume"},
		"PerPodInAJob":    {"jobs: {j: {image: x, when: Once, " + mountsPerPod + "}}", "is only for the app and workers"},
		"PerPodCanary":    {"app: {image: x, rollout: {canary: [{percent: 50}]}, " + mountsPerPod + "}", "cannot be combined with a perPod volume"},
		"PerPodRecreated": {"app: {image: x, rollout: {strategy: Recreate}, " + mountsPerPod + "}", "cannot be combined with a perPod volume"},
	})
}

func TestAGeneratedValueStaysInSecrets(t *testing.T) {
	for name, tc := range map[string]struct{ cue, want string }{
		"APlainOutput":    {`outputs: o: value: "a$(object.auth.password)"`, "is sensitive"},
		"APlainSecretKey": {`outputs: o: secret: {name: "auth", key: "password"}`, "is sensitive"},
		"AManifest":       {`objects: auth: manifest: metadata: labels: a: "$(object.auth.password)"`, "is sensitive"},
		"AnotherName":     {`outputs: o: {sensitive: true, value: "$(object.auth.token)"}`, "names none of its generated values"},
		"DataOfItsOwn":    {`objects: auth: manifest: stringData: user: "app"`, "must be a Secret with no data"},
	} {
		expectRefusals(t, load(t, `environments: e: namespaces: ["*"]
			types: t: {
				#params: {}
				kinds: [{apiVersion: "v1", kind: "Secret"}]
				objects: auth: {role: "Main", generate: password: {}, manifest: {apiVersion: "v1", kind: "Secret", metadata: name: "auth"}}
				`+tc.cue+"\n}"), map[string]refusal{name: {"infra: {a: {t: {}}}", tc.want}})
	}
}
