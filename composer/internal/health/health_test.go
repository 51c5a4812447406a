package health_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

func parse(g Gomega, apiVersion, kind, fields string) resource.Object {
	o := resource.Object{}
	g.Expect(yaml.Unmarshal([]byte("{"+fields+"}"), &o)).To(Succeed())
	o["apiVersion"], o["kind"], o["metadata"] = apiVersion, kind, map[string]any{"name": "x", "generation": 2.0}
	return o
}

func TestKinds(t *testing.T) {
	versions := map[string]string{
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1", "Service": "v1",
		"HTTPRoute": "gateway.networking.k8s.io/v1", "Kustomization": health.Kustomization.APIVersion, "NamespaceOffloading": health.Offloading.APIVersion,
	}
	const two = "spec: {replicas: 2}, "
	cases := map[string]struct {
		kind, fields string
		state        health.State
		reason       string
	}{
		"DeploymentRolledOut":   {"Deployment", two + "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2}", health.Healthy, ""},
		"DeploymentOldStatus":   {"Deployment", two + "status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2}", health.Working, "RollingOut"},
		"DeploymentOldPodsLeft": {"Deployment", two + "status: {observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2}", health.Working, "RollingOut"},
		"DeploymentShort":       {"Deployment", two + "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 1}", health.Unavailable, "RollingOut"},
		"DeploymentAtZero":      {"Deployment", "spec: {replicas: 0}, status: {observedGeneration: 2}", health.Healthy, ""},
		"DeploymentLate": {
			"Deployment", two + "status: {observedGeneration: 2, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}", health.Failed, "DeadlineExceeded",
		},
		"JobStarted":     {"Job", "status: {active: 1, startTime: '2026-01-01T00:00:00Z'}", health.Working, "Starting"},
		"JobRunning":     {"Job", "status: {active: 1, ready: 1}", health.Working, "Running"},
		"JobComplete":    {"Job", "status: {conditions: [{type: Complete, status: 'True'}]}", health.Healthy, ""},
		"JobFailed":      {"Job", "status: {conditions: [{type: Failed, status: 'True'}]}", health.Failed, "JobFailed"},
		"CronJob":        {"CronJob", "spec: {}", health.Healthy, ""},
		"Service":        {"Service", "spec: {type: ClusterIP}", health.Healthy, ""},
		"StatefulSetNew": {"StatefulSet", two + "status: {observedGeneration: 2, replicas: 1}", health.Unavailable, "Starting"},
		"RouteNew":       {"HTTPRoute", "spec: {}", health.Working, "Starting"},
		"RouteAccepted":  {"HTTPRoute", "status: {parents: [{conditions: [{type: Accepted, status: 'True', observedGeneration: 2}]}]}", health.Healthy, ""},
		"RouteRefused":   {"HTTPRoute", "status: {parents: [{conditions: [{type: Accepted, status: 'False', observedGeneration: 2}]}]}", health.Unavailable, "RouteRefused"},
		"FluxReady":      {"Kustomization", "status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}", health.Healthy, ""},
		"FluxOldReady":   {"Kustomization", "status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", health.Working, "Applying"},
		"FluxFailed":     {"Kustomization", "status: {observedGeneration: 1, conditions: [{type: Ready, status: 'False', observedGeneration: 2}]}", health.Failed, "ApplyFailed"},
		"OffloadingNew":  {"NamespaceOffloading", "spec: {}", health.Working, "Offloading"},
		"OffloadingNone": {"NamespaceOffloading", "status: {observedGeneration: 2, offloadingPhase: NoClusterSelected}", health.Failed, "NoClusterSelected"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			v := health.Of(parse(g, versions[tc.kind], tc.kind, tc.fields), nil)
			g.Expect(v.State).To(Equal(tc.state))
			g.Expect(v.Reason).To(Equal(tc.reason))
		})
	}
}

func TestCatalogRule(t *testing.T) {
	rule := &graph.Health{Healthy: "self.status.ready >= self.spec.instances", Failed: "self.status.phase == 'Broken'"}
	cases := map[string]struct {
		status string
		want   health.State
	}{
		"NoStatusYet": {"", health.Unavailable},
		"Healthy":     {"status: {ready: 2}", health.Healthy},
		"Short":       {"status: {ready: 1}", health.Unavailable},
		"Failed":      {"status: {ready: 2, phase: Broken}", health.Failed},
		"OldStatus":   {"status: {ready: 2, observedGeneration: 1}", health.Working},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(health.Of(parse(g, "example.com/v1", "Cluster", "spec: {instances: 2}, "+tc.status), rule).State).To(Equal(tc.want))
		})
	}
}

func TestCostlyExpressionIsStopped(t *testing.T) {
	const ten = "[0,1,2,3,4,5,6,7,8,9]"
	expr := "true"
	for range 9 {
		expr = ten + ".all(x, " + expr + ")"
	}
	_, err := health.Eval(expr, resource.Object{})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("cost limit")))
}
