package expand_test

import "testing"

func TestPromise11AFieldWithNoEffectIsRefused(t *testing.T) {
	const scaled = "autoscaling: {max: 2}, resources: {requests: {cpu: 1}}, "
	expectRefusals(t, builtin(t), map[string]refusal{
		"PortOfACommand":   {app("port: 80, probes: {liveness: {command: [a], port: http}}"), "probes.liveness.port: has no effect"},
		"SecretWithoutTLS": {app("port: 80, routes: {r: {host: a.b, tls: false, tlsSecret: s}}"), "routes.r.tlsSecret: has no effect"},
		"ScaledWave":       {app(scaled + "rollout: {waves: [{name: a, replicas: 2, placement: {strategy: Local}}]}"), "waves[0].replicas: has no effect"},
	})
}
