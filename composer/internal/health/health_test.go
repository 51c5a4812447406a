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

func TestKstatus(t *testing.T) {
	versions := map[string]string{"StatefulSet": "apps/v1", "CronJob": "batch/v1", "Service": "v1", "Cache": "example.com/v1"}
	cases := map[string]struct {
		kind, fields string
		want         health.State
	}{
		"CronJob":         {"CronJob", "spec: {}", health.Healthy},
		"Service":         {"Service", "spec: {type: ClusterIP}", health.Healthy},
		"StatefulSetNew":  {"StatefulSet", "spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 1}", health.Unavailable},
		"Ready":           {"Cache", "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}", health.Healthy},
		"NoStamps":        {"Cache", "status: {conditions: [{type: Ready, status: 'True'}]}", health.Healthy},
		"OldReady":        {"Cache", "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", health.Working},
		"OldReadyNewSeen": {"Cache", "status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", health.Working},
		"AllOld":          {"Cache", "status: {conditions: [{type: Available, status: 'True', observedGeneration: 1}]}", health.Working},
		"OldFailure":      {"Cache", "status: {conditions: [{type: Stalled, status: 'True', observedGeneration: 1}]}", health.Working},
		"OnlyAnAsideIsOld": {
			"Cache", "status: {conditions: [{type: Created, status: 'True', observedGeneration: 1}, {type: Ready, status: 'True', observedGeneration: 2}]}", health.Healthy,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(health.ByKstatus(parse(g, versions[tc.kind], tc.kind, tc.fields)).State).To(Equal(tc.want))
		})
	}
}

func TestCatalogRule(t *testing.T) {
	rule := graph.Health{Healthy: "self.status.ready >= self.spec.instances", Failed: "self.status.phase == 'Broken'"}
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
			g.Expect(health.ByRule(parse(g, "example.com/v1", "Cluster", "spec: {instances: 2}, "+tc.status), rule).State).To(Equal(tc.want))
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
