package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
)

func TestAPolicyCanWarnAndExempt(t *testing.T) {
	policy := func(fields string) *catalog.Catalog {
		return load(t, `types: std.types, environments: std.environments
			environments: default: policy: p: {message: "no", require: {workloads: replicas: <=2, types: bucket: versioning: true}, `+fields+"}")
	}
	const spec = "app: {image: x, replicas: 3}, infra: {a: {random: {}}, b: {bucket: {}, inputs: {versioning: $(infra.a.value)}}}"
	g := NewWithT(t)
	g.Expect(mustExpand(t, policy(`action: "Warn"`), spec).Warnings).To(MatchError(And(
		HavePrefix("spec.app.replicas: no (policy p of environment default)\n"), ContainSubstring("spec.infra.b.inputs.versioning: cannot be wired"))))
	g.Expect(mustExpand(t, policy(`exemptNamespaces: ["a", "team-*"]`), spec).Warnings).To(BeEmpty())
	expectRefusals(t, policy(`exemptNamespaces: ["team"]`), map[string]refusal{"NotExempt": {app("replicas: 3"), "spec.app.replicas: no"}})
}

func TestEveryBreachIsReported(t *testing.T) {
	c := load(t, `environments: e: {namespaces: ["*"], policy: p: {message: "no", require: workloads: {
		image: =~"^acme/", replicas: <=2, pool!: _, labels: team: "a", resources: limits: memory: _}}}`)
	_, err := graph.AsNew(expand.Claim(c, newClaim(t, app("replicas: 3, sidecars: {s: {image: z}}")), ""))
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`^spec.app.image: .*\nspec.app.labels.team: .*\nspec.app.pool: .*\nspec.app.replicas: .*\n` +
		`spec.app.resources.limits.memory: .*\nspec.app.sidecars.s.image: .*\nspec.app.sidecars.s.resources.limits.memory: .*$`)))

	_, err = expand.Claim(c, newClaim(t, app("")+"workers: {w: {colour: red}}"), "")
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`^spec.workers.w.colour: .*\nspec.app.image: no`)))
}

func capped(t *testing.T, totals, settings string) *catalog.Catalog {
	return load(t, `types: std.types, environments: e: {namespaces: ["*"], policy: p: {message: "no", require: totals: `+totals+"}, "+settings+"}")
}

func TestTotals(t *testing.T) {
	const (
		gib    = "resources: {limits: {memory: 1Gi}}"
		memory = `limits: memory: <="1Mi"`
	)
	for name, tc := range map[string]struct{ totals, spec, want string }{
		"Replicas":   {memory, app("replicas: 3, " + gib), "spec: no, and the claim's totals.limits.memory is 3Gi (policy p"},
		"Autoscaled": {memory, app("autoscaling: {max: 7}, resources: {requests: {cpu: 1}, limits: {memory: 1Gi}}"), "is 7Gi"},
		"Sidecar":    {memory, app("replicas: 2, sidecars: {s: {resources: {limits: {memory: 512Mi}}}}, " + gib), "is 3Gi"},
		"SmallInit":  {memory, app("initContainers: {i: {resources: {limits: {memory: 512Mi}}}}, " + gib), "is 1Gi"},
		"LargeInit":  {memory, app("initContainers: {i: {resources: {limits: {memory: 4Gi}}}, j: {" + gib + "}}, " + gib), "is 4Gi"},
		"AllEntries": {memory, app(gib) + "workers: {w: {" + gib + "}}, jobs: {a: {when: Once, " + gib + "}, b: {schedule: '@daily', " + gib + "}}", "is 4Gi"},
		"Waves": {
			memory, "offloading: {}, " + app(gib+", rollout: {waves: [{name: a, replicas: 2, placement: {strategy: Local}}, {name: b, replicas: 3, placement: {strategy: Remote}}]}"), "is 5Gi",
		},
		"Canary":         {memory, app("replicas: 2, rollout: {canary: [{percent: 50}]}, " + gib), "is 2Gi"},
		"Server":         {memory, "infra: {db: {postgres: {}}}", "is 2Gi"},
		"RequestIsLimit": {`requests: memory: <="1Mi"`, app(gib), "totals.requests.memory is 1Gi"},
		"CPU":            {`requests: cpu: <=1`, app("replicas: 3, resources: {requests: {cpu: 500m}}"), "totals.requests.cpu is 1500m"},
		"Storage":        {`requests: storage: <="1Gi"`, app("replicas: 3, volumes: {d: {mountPath: /d, perPod: {size: 2Gi}}}") + "infra: {v: {volume: {size: 10Gi}}}", "is 16Gi"},
		"Count":          {`types: volume: <=1`, "infra: {a: {volume: {size: 1Gi}}, b: {volume: {size: 1Gi}}, c: {ref: {claim: o, key: c, type: volume}}}", "totals.types.volume is 2"},
		"NoLimit":        {`limits: memory: <="9Gi"`, app("sidecars: {s: {}}, " + gib), "spec.app: no, and its container s sets no resources.limits.memory to count"},
		"ZeroLimit":      {`limits: memory: <="9Gi"`, app("resources: {limits: {memory: 0}}"), "sets no resources.limits.memory"},
	} {
		expectRefusals(t, capped(t, tc.totals, "values: inCluster: std.#InCluster"), map[string]refusal{name: {tc.spec, tc.want}})
	}
	mustExpand(t, capped(t, `{limits: memory: <="3Gi", types: [string]: <=1}`, ""), app("replicas: 3, "+gib)+"workers: {idle: {replicas: 0}}")
}

// placeholderRates are no cloud's prices.
const placeholderRates = `sources: modules: open: true, currency: "XTS", rates: {
	bucket: 1.005
	postgres: {singleAZ: {size: small: 100, storageGiB: 1}, multiAZ: {size: small: 1000, storageGiB: 10}}
	redis: size: small: 7
	volume: storageGiB: {default: 2, fast: 3}
}`

func TestPrices(t *testing.T) {
	c := load(t, `types: std.types, environments: e: {namespaces: ["*"], `+placeholderRates+"}")
	for name, tc := range map[string]struct {
		entry string
		price any
	}{
		"Flat":          {"bucket: {}", BeNumerically("~", 1, 0.011)},
		"Defaults":      {"postgres: {}", 120.0},
		"Parameters":    {"postgres: {multiAZ: true, storage: 30}", 1300.0},
		"Constant":      {"redis: {}, inputs: {size: small}", 7.0},
		"WiredElse":     {"postgres: {}, inputs: {subnetIds: $(infra.m.o)}", 120.0},
		"Redis":         {"redis: {}", 7.0},
		"Volume":        {"volume: {size: 1536Mi}", 3.0},
		"DecimalVolume": {"volume: {size: 1T, storageClass: fast}", 2793.97},
		"Free":          {"random: {}", 0.0},
		"NoRates":       {"queue: {}", nil},
		"NoSuchRate":    {"postgres: {size: large}", nil},
		"NoSuchClass":   {"volume: {size: 1Gi, storageClass: slow}", nil},
		"Wired":         {"postgres: {}, inputs: {size: $(infra.m.o)}", nil},
		"WiredChoice":   {"postgres: {}, inputs: {multiAZ: $(infra.m.o)}", nil},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cost := mustExpand(t, c, "infra: {x: {"+tc.entry+"}, r: {ref: {claim: o, key: r}}, m: {module: {source: modules, path: m, outputs: {o: {}}}}}").Cost
			if g.Expect(cost.Currency).To(Equal("XTS")); tc.price == nil {
				g.Expect(cost.Prices).To(BeEmpty())
				g.Expect(cost.Unknown).To(ConsistOf("infra.m", "infra.x"))
			} else {
				g.Expect(cost.Prices).To(And(HaveLen(1), HaveKeyWithValue("infra.x", tc.price)))
			}
		})
	}
	NewWithT(t).Expect(mustExpand(t, builtin(t), "infra: {x: {random: {}}}").Cost).To(BeNil())
}

func TestACapTakesNothingForFree(t *testing.T) {
	c := capped(t, "monthlyPrice: <=127", placeholderRates)
	mustExpand(t, c, "infra: {a: {postgres: {}}, b: {redis: {}}}")
	expectRefusals(t, c, map[string]refusal{
		"Over":    {"infra: {a: {postgres: {}}, b: {redis: {}}, c: {volume: {size: 256Mi}}}", "spec: no, and the claim's totals.monthlyPrice is 127.5 (policy p"},
		"Unknown": {"infra: {q: {queue: {}}}", "spec.infra.q: no, and the environment's rates give no price for this queue"},
	})
	expectRefusals(t, capped(t, "monthlyPrice: <=127", ""), map[string]refusal{"NoRates": {"infra: {v: {volume: {size: 1Gi}}}", "give no price for this volume"}})
}

func TestABadPolicyOrRateIsTheCatalogsFault(t *testing.T) {
	for name, tc := range map[string]struct{ settings, want string }{
		"Action":   {`policy: p: {message: "m", action: "Audit"}`, "action"},
		"Misspelt": {`policy: p: {message: "m", exemptNamespace: ["a"]}`, "exemptNamespace"},
		"Pattern":  {`policy: p: {message: "m", exemptNamespaces: ["["]}`, `"[" is not a pattern`},
		"Total":    {`policy: p: {message: "m", require: totals: limits: memroy: <="1Gi"}`, `did you mean "memory"?`},
		"Count":    {`policy: p: {message: "m", require: totals: types: buckets: <=1}`, `did you mean "bucket"?`},
		"Type":     {`rates: buckets: 1`, `did you mean "bucket"?`},
		"Negative": {`rates: redis: size: small: -1`, "rates.redis.size.small: must be a number that is not below 0"},
		"Text":     {`rates: bucket: "1"`, "rates.bucket: must be a number"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := catalog.Load(catalog.Files{"catalog.cue": preamble + "types: std.types, environments: e: {" + tc.settings + "}"})
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(tc.want)))
		})
	}
}
