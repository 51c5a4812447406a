package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/expand"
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
	mustExpand(t, builtin(t), inEurope+app("placement: {strategy: LocalAndRemote, clusterSelector: {matchLabels: {region: us}}}"))
	mustExpand(t, builtin(t), inEurope+app("placement: {strategy: Remote, clusterSelector: {matchLabels: {tier: gpu}}}"))
	mustExpand(t, builtin(t), app(inAmerica))
}

func TestANumberThatWouldLoseDigits(t *testing.T) {
	variables := func(v string) string {
		return "infra: {m: {module: {source: modules, path: m, variables: {v: " + v + "}}}}"
	}
	const lost = "is too large to stay exact as a number; put it in quotes"
	expectRefusals(t, builtin(t), map[string]refusal{
		"Rounded":  {variables("9007199254740993"), "variables.v: " + lost},
		"Negative": {variables("-9007199254740993"), lost},
		"Nested":   {variables("{a: [123456789012345678901234567890]}"), "variables.v.a[0]: " + lost},
		"Quantity": {app("resources: {limits: {memory: 9007199254740993}}"), lost},
		"Integer":  {app("replicas: 9007199254740993"), "must be at most 10000"},
	})
	mustExpand(t, builtin(t), variables("[9007199254740991, -9007199254740991, '9007199254740993', 1.5]"))
}

func TestTextWiredToAList(t *testing.T) {
	wired := func(input string) string {
		return "infra: {net: {network: {cidr: 10.0.0.0/16}}, a: {postgres: {subnetIds: [a, b]}}, db: {postgres: {}, inputs: {subnetIds: '" + input + "'}}}"
	}
	const text = "spec.infra.db.inputs.subnetIds: must be a list, and this would arrive as text"
	expectRefusals(t, builtin(t), map[string]refusal{
		"Text":      {wired("x,$(infra.a.host)"), text},
		"JSON":      {wired(`["$(infra.a.host)", $(infra.net.vpcId|json)]`), text},
		"Filter":    {wired("$(infra.net.subnetIds|json)"), text},
		"Sensitive": {wired("$(infra.a.password)"), text},
	})
	mustExpand(t, builtin(t), wired("$(infra.net.subnetIds)"))
	mustExpand(t, builtin(t), "infra: {b: {bucket: {}}, m: {module: {source: modules, path: m}, inputs: {outputs: 'x,$(infra.b.name)'}}}")
}

func TestKubernetesNames(t *testing.T) {
	expectRefusals(t, builtin(t), map[string]refusal{
		"Probe":      {app("readinessProbe: {}"), `did you mean "probes.readiness"?`},
		"Startup":    {app("startupProbe: {}"), `did you mean "probes.startup"?`},
		"Suffix":     {app("securityContext: {}"), `did you mean "security"?`},
		"Prefix":     {app("podAnnotations: {}"), `did you mean "annotations"?`},
		"Singular":   {app("volumeMounts: []"), `did you mean "volumes"?`},
		"InASidecar": {app("sidecars: {s: {volumeMounts: []}}"), `did you mean "mounts"?`},
		"TooHigh":    {app("runAsUser: 1"), `did you mean "security.runAsUser"?`},
		"OnTheSpec":  {"replicas: 1", `did you mean "app.replicas" or "workers.<name>.replicas"?`},
		"Either":     {app("strategy: {}"), `did you mean "placement.strategy" or "rollout.strategy"?`},
		"Containers": {app("containers: []"), `the nearest that a claim has is "sidecars"`},
		"Nodes":      {app("nodeSelector: {}"), `the nearest that a claim has is "pool"`},
		"Job":        {"jobs: {j: {image: x, when: Once, backoffLimit: 1}}", `the nearest that a claim has is "retries"`},
	})
	for _, unrelated := range []string{"support", "portability", "minReadySeconds", "backoffLimit"} {
		_, err := expand.Claim(builtin(t), newClaim(t, app(unrelated+": 1")), "")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("unknown field; the choices are")))
	}
}

func TestPortsAndDurations(t *testing.T) {
	const zero = "of at least 1s"
	expectRefusals(t, builtin(t), map[string]refusal{
		"PortNumber":   {app("port: 80, probes: {readiness: {port: 80}}"), "a port's name such as http: up to 15 lower-case letters, digits and hyphens, with at least one letter"},
		"Days":         {"jobs: {j: {image: x, when: Once, timeout: 1d}}", "the units are s, m and h"},
		"JobTimeout":   {"jobs: {j: {image: x, when: Once, timeout: 0s}}", zero},
		"Fraction":     {"jobs: {j: {image: x, when: Once, timeout: 0.5s}}", zero},
		"Deadline":     {app("rollout: {deadline: 0m}"), zero},
		"InfraTimeout": {"infra: {b: {bucket: {}, timeout: 0s}}", zero},
		"Interval":     {"manifests: {m: {sourceRef: {name: s}, interval: 0s}}", zero},
	})
	mustExpand(t, builtin(t), app("rollout: {canary: [{percent: 50, pause: 0s}]}"))
}
