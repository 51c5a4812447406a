package expand_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

func TestRunnerPods(t *testing.T) {
	g := NewWithT(t)
	const spec = "infra: {q: {queue: {}}}"
	plain := rendered(mustExpand(t, builtin(t), spec), "infra.q", "Terraform")
	g.Expect(plain.Int("spec", "runnerTerminationGracePeriodSeconds")).To(BeNumerically(">", 60))
	g.Expect(plain.Map("spec", "runnerPodTemplate", "metadata", "annotations")).To(And(
		HaveKeyWithValue("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"), HaveKeyWithValue("karpenter.sh/do-not-disrupt", "true")))
	g.Expect(plain.Map("spec", "runnerPodTemplate", "spec", "resources", "requests")).To(And(HaveKey("cpu"), HaveKey("memory")))
	g.Expect(plain.Map("spec")).NotTo(HaveKey("cliConfigSecretRef"))

	c := load(t, `types: std.types, environments: std.environments
		environments: default: runner: {
			labels: team: "platform", nodeSelector: pool: "ops", tolerations: [{key: "ops", operator: "Exists"}]
			resources: limits: memory: "256Mi"
			providerMirror: "https://mirror.example.com/providers/"
		}`)
	own := rendered(mustExpand(t, c, spec), "infra.q", "Terraform")
	g.Expect(own.Text("spec", "runnerPodTemplate", "metadata", "labels", "team")).To(Equal("platform"))
	g.Expect(own.Text("spec", "cliConfigSecretRef", "name")).To(Equal("purlin-provider-mirror"))
	pod := own.Map("spec", "runnerPodTemplate", "spec")
	delete(pod, "affinity")
	g.Expect(json.Marshal(pod)).To(MatchJSON(`{
		"nodeSelector": {"pool": "ops"}, "tolerations": [{"key": "ops", "operator": "Exists"}], "resources": {"limits": {"memory": "256Mi"}}}`))
}
