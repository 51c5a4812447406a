package catalog_test

import (
	"testing"
)

const inEurope = "offloading: {clusterSelector: {matchLabels: {region: eu}}}, "

func TestAPlacementThatNoClusterCanMeet(t *testing.T) {
	const (
		inAmerica = "placement: {strategy: Remote, clusterSelector: {matchLabels: {region: us}}}"
		never     = "placement.clusterSelector: region=us can match no cluster that offloading selects (region=eu)"
	)
	expectRefusals(t, builtin(t), map[string]refusal{
		"Workload": {inEurope + app(inAmerica), "spec.app." + never},
		"Claim":    {inEurope + app("") + "workers: {w: {}}, " + inAmerica, "spec." + never},
		"Job":      {inEurope + "jobs: {j: {image: x, when: Once, " + inAmerica + "}}", "spec.jobs.j." + never},
		"Wave":     {inEurope + app("rollout: {waves: [{name: a, placement: {strategy: Remote}}, {name: b, "+inAmerica+"}]}"), "spec.app.rollout.waves[1]." + never},
		"Itself": {
			app("placement: {strategy: Remote, clusterSelector: {matchLabels: {a: b}, matchExpressions: [{key: a, operator: DoesNotExist}]}}"),
			"contradicts itself",
		},
	})
	expand(t, builtin(t), inEurope+app("placement: {strategy: LocalAndRemote, clusterSelector: {matchLabels: {region: us}}}"))
	expand(t, builtin(t), inEurope+app("placement: {strategy: Remote, clusterSelector: {matchLabels: {tier: gpu}}}"))
	expand(t, builtin(t), app(inAmerica))
}
