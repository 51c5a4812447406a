package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
)

func TestAPolicySeesEachEffectiveValue(t *testing.T) {
	const (
		scaled = "resources: {requests: {cpu: 1}}, autoscaling: "
		local  = "placement: {strategy: Local}"
	)
	waves := func(second string) string {
		return "replicas: 2, rollout: {waves: [{name: a, " + local + "}, {name: b, " + second + "}]}"
	}
	for name, tc := range map[string]struct{ require, passes, fails, at string }{
		"Port":          {"ports?: [string]: port: >1024", "port: 8080", "port: 80", "port"},
		"PortIsAPort":   {`ports: http: protocol: "TCP"`, "port: 80", "ports: {http: {port: 80, protocol: UDP}}", "ports.http.protocol"},
		"Ports":         {"port?: >1024", "ports: {a: {port: 8080}}", "ports: {a: {port: 8080}, b: {port: 80}}", "ports.b.port"},
		"Fewest":        {"replicas: >=2 & <=5", scaled + "{min: 2, max: 5}", "replicas: 3, " + scaled + "{max: 5}", "autoscaling.min"},
		"Most":          {"replicas: >=2 & <=5", "replicas: 5", "replicas: 3, " + scaled + "{min: 2, max: 300}", "autoscaling.max"},
		"Wave":          {"replicas: >=2 & <=5", waves("replicas: 5, " + local), waves("replicas: 300, " + local), "rollout.waves[1].replicas"},
		"WavePlacement": {`placement: strategy: "Local"`, waves(local), waves("placement: {strategy: Remote}"), "rollout.waves[1].placement"},
	} {
		t.Run(name, func(t *testing.T) {
			c := load(t, `environments: e: {namespaces: ["*"], policy: p: {message: "no", require: workloads: {`+tc.require+"}}}")
			expectRefusals(t, c, map[string]refusal{"Fails": {app(tc.fails) + "offloading: {}", "spec.app." + tc.at + ": no (policy p"}})
			mustExpand(t, c, app(tc.passes)+"offloading: {}")
		})
	}
}

func TestAnEitherOrPolicy(t *testing.T) {
	policy := func(rule string) string {
		return `types: std.types, environments: e: {namespaces: ["*"], policy: p: {message: "no", require: types: postgres: ` + rule + "}}"
	}
	_, err := catalog.Load(catalog.Files{"catalog.cue": preamble + policy(`{multiAZ: true} | {size: "small"}`)})
	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("catalog.cue:5:"), ContainSubstring("matchN(>0, [a, b])"))))

	c := load(t, policy(`matchN(>0, [{multiAZ!: true}, {size!: "small"}])`))
	mustExpand(t, c, "infra: {a: {postgres: {subnetIds: [a, b]}}, b: {postgres: {subnetIds: [a, b], size: large, multiAZ: true}}}")
	expectRefusals(t, c, map[string]refusal{"Neither": {"infra: {a: {postgres: {subnetIds: [a, b], size: large}}}", "no (policy p"}})
}
