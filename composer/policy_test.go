package composer_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const noPolicy = "environments: std.environments\n"

func withPolicy(require string) string {
	return noPolicy + `environments: default: policy: p: {message: "no", require: ` + require + "}\n"
}

func tolerate() OmegaMatcher {
	return And(beIn(claim.Ready), HaveField("Warnings", ContainElement(ContainSubstring("it is tolerated"))))
}

func refuseAt(field string) OmegaMatcher { return And(beIn(claim.Invalid), say(field+": ")) }

// breaching returns a world in which a claim ran before its policy came.
func breaching(t *testing.T, spec, require string) *world {
	w := newWorld(t)
	w.use(noPolicy)
	w.Expect(w.apply(spec)).To(beIn(claim.Ready))
	w.use(withPolicy(require))
	w.Expect(w.apply(spec)).To(tolerate())
	w.Expect(w.events).To(BeEmpty())
	return w
}

func TestABreachIsToleratedWhileItGetsNoWorse(t *testing.T) {
	app := func(fields string) string { return "app: {image: 'other/web:1', " + fields + "}" }
	image := func(name string) string { return "app: {image: '" + name + "'}" }
	memory := func(amount string) string { return "resources: {limits: {memory: " + amount + "}}" }
	volumes := func(a, b string) string {
		return "infra: {a: {volume: {size: " + a + "}}, b: {volume: {size: " + b + "}}}"
	}
	const wired = "infra: {k: {network: {cidr: 10.0.0.0/16}}, m: {network: {cidr: 10.1.0.0/16}}, db: {postgres: {%s}, inputs: {subnetIds: $(infra.%s.subnetIds)}}}"
	for name, tc := range map[string]struct{ require, was, passes, fails, at string }{
		"TooLarge":      {`workloads: resources: limits: memory: <="4Gi"`, app(memory("8Gi")), app(memory("6000Mi")), app(memory("10Gi")), "memory"},
		"TooSmall":      {`workloads: replicas: >=3`, app("replicas: 1"), app("replicas: 2"), app("replicas: 0"), "replicas"},
		"TheOtherBound": {`workloads: replicas: >=3 & <=5`, app("replicas: 8"), app("replicas: 7"), app("replicas: 1"), "replicas"},
		"Autoscaled":    {`workloads: replicas: <=5`, app("replicas: 8"), app("replicas: 8, port: 80"), app("resources: {requests: {cpu: 1}}, autoscaling: {max: 9}"), "autoscaling.max"},
		"Missing":       {`workloads: resources: limits: memory: <="4Gi"`, app(""), app("resources: {requests: {cpu: 1}}"), app(memory("8Gi")), "memory"},
		"Unset":         {`workloads: resources: limits: memory: <="4Gi"`, app(memory("8Gi")), app(memory("8192Mi")), app(""), "memory"},
		"Text":          {`workloads: env: DEBUG?: "0"`, app("env: {DEBUG: a}"), app("env: {DEBUG: a, B: c}"), app("env: {DEBUG: b}"), "env.DEBUG"},
		"Repository":    {`workloads: image: =~"^acme/"`, image("other/web:1"), image("other/web:2"), image("other/miner:1"), "image"},
		"AnotherClause": {`workloads: image: =~"^acme/" & !~":latest$"`, image("other/web:1"), image("other/web:2"), image("other/web:latest"), "image"},
		"SecondWrong":   {`workloads: {image: =~"^acme/", replicas: <=5}`, app(""), app("replicas: 5"), app("replicas: 6"), "replicas"},
		"SecondMissing": {`workloads: {image: =~"^acme/", labels: team: _}`, app("labels: {team: a}"), app("labels: {team: b}"), app(""), "labels.team"},
		"SecondUnset":   {`workloads: {image: =~"^acme/", labels: team: "a"}`, app("labels: {team: a}"), app("labels: {team: a, b: c}"), app(""), "labels.team"},
		"SecondPort":    {`workloads: port?: >1024`, app("ports: {a: {port: 80}}"), app("ports: {a: {port: 80}, b: {port: 8080}}"), app("ports: {a: {port: 80}, b: {port: 81}}"), "ports.b.port"},
		"Sidecar":       {`workloads: image: =~"^acme/"`, app(""), app("sidecars: {s: {image: acme/s}}"), app("sidecars: {s: {image: other/s}}"), "sidecars.s.image"},
		"NewEntry":      {`workloads: image: =~"^acme/"`, app(""), app("") + ", workers: {w: {image: acme/w}}", app("") + ", workers: {w: {}}", "workers.w.image"},
		"BehindAChoice": {
			`workloads: {replicas: <=5, matchN(>0, [{port!: _}, {pool!: _}])}`,
			app("replicas: 8, port: 80"), app("replicas: 8, port: 80, env: {A: b}"), app("replicas: 8"), "spec.app[.a-z]*",
		},
		"BehindACondition": {
			`workloads: {image: =~"^acme/", replicas: _, if replicas > 2 {spread: ["Zone"]}}`,
			app(""), image("other/web:2"), app("replicas: 3"), "spec.app[.a-z]*",
		},
		"Parameter": {
			`types: postgres: size: "small"`, "infra: {db: {postgres: {size: medium}}}",
			"infra: {db: {postgres: {size: medium, storage: 30}}}", "infra: {db: {postgres: {size: large}}}", "postgres.size",
		},
		"Moved": {
			`types: bucket: versioning: true`, "infra: {a: {bucket: {}}}",
			"infra: {b: {bucket: {}, movedFrom: a}}", "infra: {b: {bucket: {}}}", "b.bucket.versioning",
		},
		"Wired": {`types: postgres: subnetIds: [..."a"]`, fmt.Sprintf(wired, "", "k"), fmt.Sprintf(wired, "storage: 30", "k"), fmt.Sprintf(wired, "", "m"), "inputs.subnetIds"},
		"NotInAnObject": {
			`infra: deletionPolicy: "Retain"`, "infra: {a: {bucket: {}, deletionPolicy: Delete}, b: {bucket: {}}}",
			"infra: {a: {bucket: {versioning: true}, deletionPolicy: Delete}, b: {bucket: {}}}",
			"infra: {a: {bucket: {}, deletionPolicy: Delete}, b: {bucket: {}, deletionPolicy: Delete}}", "b.deletionPolicy",
		},
		"Total":     {`totals: limits: memory: <="4Gi"`, app("replicas: 4, " + memory("2Gi")), app("replicas: 2, " + memory("3Gi")), app("replicas: 5, " + memory("2Gi")), "spec"},
		"Uncounted": {`totals: limits: memory: <="4Gi"`, app("replicas: 2"), app("replicas: 1"), app("replicas: 3"), "spec.app"},
		"Count":     {`totals: types: volume: <=1`, volumes("1Gi", "1Gi"), volumes("1Gi", "1Gi") + ", " + app(""), "infra: {a: {volume: {size: 1Gi}}, b: {volume: {size: 1Gi}}, c: {volume: {size: 1Gi}}}", "spec"},
		"Unpriced":  {`totals: monthlyPrice: <=9`, volumes("1Gi", "1Gi"), volumes("1Gi", "1Gi") + ", " + app(""), volumes("2Gi", "1Gi"), "spec.infra.a"},
	} {
		t.Run(name, func(t *testing.T) {
			w := breaching(t, tc.was, tc.require)
			w.Expect(w.apply(tc.fails)).To(And(beIn(claim.Invalid), HaveField("Message", MatchRegexp(tc.at+": .*policy p "))))
			w.Expect(w.events).To(BeEmpty())
			w.Expect(w.apply(tc.passes)).To(tolerate())
		})
	}
}

const few = `workloads: replicas: <=3`

func scaled(image string, replicas int) string {
	return fmt.Sprintf("app: {image: '%s', replicas: %d}", image, replicas)
}

func TestAHotfixShipsPastANewPolicy(t *testing.T) {
	for name, before := range map[string]func(w *world){
		"InTheSameStep":      func(*world) {},
		"AfterAnInvalidEdit": func(w *world) { w.Expect(w.apply("app: {imgae: 'web:2'}")).To(beIn(claim.Invalid)) },
		"AfterAFailedRelease": func(w *world) {
			w.failing = []string{"app"}
			w.Expect(w.apply(scaled("web:broken", 5))).To(beIn(claim.Failed))
			w.failing = nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(noPolicy)
			w.apply(scaled("web:1", 5))
			before(w)
			w.use(withPolicy(few))
			w.Expect(w.apply(scaled("web:2", 5))).To(tolerate())
			w.Expect(asJSON(w.object("app").Get("spec"))).To(ContainSubstring("web:2"))
		})
	}
}

func TestWhatIsNewIsRefused(t *testing.T) {
	w := newWorld(t)
	w.use(withPolicy(few))
	for range 2 {
		w.Expect(w.apply(scaled("web:1", 5))).To(refuseAt("spec.app.replicas"))
		w.Expect(w.Objects("shop", "app")).To(BeEmpty())
	}
	w.Expect(w.apply(scaled("web:1", 3))).To(And(beIn(claim.Ready), HaveField("Warnings", BeEmpty())))
	w.Expect(w.apply(scaled("web:1", 4))).To(refuseAt("spec.app.replicas"))

	w.Expect(w.apply("app: {image: 'web:1'}")).To(beIn(claim.Ready))
	w.use(withPolicy(few) + "environments: default: defaults: workloads: replicas: 7")
	w.Expect(w.apply("app: {image: 'web:1'}")).To(refuseAt("spec.app.replicas"))
}

func TestAFixIsFinalOnceItHasPassed(t *testing.T) {
	w := breaching(t, scaled("web:1", 6), few)
	w.failing = []string{"app"}
	w.Expect(w.apply(scaled("web:2", 3))).To(beIn(claim.Failed))
	w.failing = nil
	w.Expect(w.apply(scaled("web:1", 6))).To(tolerate())

	w.Expect(w.apply(scaled("web:1", 5)).Tolerated).To(Equal([]claim.Tolerated{{Policy: "p", Node: "app", Field: "replicas", Amount: "5"}}))
	w.Expect(w.apply(scaled("web:1", 6))).To(And(refuseAt("spec.app.replicas"), say("5 is tolerated, and nothing worse")))
	w.Expect(w.apply(scaled("web:1", 3))).To(And(beIn(claim.Ready), HaveField("Tolerated", BeEmpty()), HaveField("Warnings", BeEmpty())))
	w.Expect(w.apply(scaled("web:1", 4))).To(refuseAt("spec.app.replicas"))
}

func TestWithoutAStatusOnlyWhatRunsIsTolerated(t *testing.T) {
	spec := func(replicas int, fields string) string {
		return fmt.Sprintf("app: {image: web, replicas: %d, env: {B: $(infra.a.name)}}, infra: {a: {bucket: {}, %s}}", replicas, fields)
	}
	const require = `{workloads: replicas: <=3, types: bucket: versioning: true, infra: timeout: "1h", totals: types: bucket: 0}`
	for name, lose := range map[string]func(*world){"Lost": func(w *world) { w.LoseStatus("shop") }, "Restored": func(w *world) { w.Restore() }} {
		t.Run(name, func(t *testing.T) {
			w := breaching(t, spec(5, ""), require)
			lose(w)
			w.Expect(w.settle()).To(tolerate())
			w.Expect(w.restarted()).To(BeFalse())

			lose(w)
			w.Expect(w.apply(spec(6, ""))).To(refuseAt("spec.app.replicas"))
			w.Expect(w.apply(spec(5, "timeout: 2h"))).To(refuseAt("spec.infra.a.timeout"))
			w.Expect(w.apply(spec(5, ""))).To(tolerate())
		})
	}
}

func TestABreachOutlastsARename(t *testing.T) {
	text := func(name, attribute string) string {
		return withPolicy("types: t: "+name+": <=3") + `types: t: {module: {source: "modules", path: "t"}, #params: ` + name + `!: int @var(n) ` + attribute + "}"
	}
	w := newWorld(t)
	w.use(noPolicy + `types: t: {module: {source: "modules", path: "t"}, #params: a!: int @var(n)}`)
	w.apply("infra: {x: {t: {a: 5}}}")
	w.use(text("a", ""))
	w.Expect(w.apply("infra: {x: {t: {a: 5}}}")).To(tolerate())
	w.use(text("b", "@renamedFrom(a)"))
	w.Expect(w.apply("infra: {x: {t: {a: 4}}}").Warnings).To(ContainElement(HavePrefix("spec.infra.x.t.a: no")))
	w.Expect(w.apply("infra: {x: {t: {b: 4}}}")).To(tolerate())
}

func TestANewRateHoldsNoClaim(t *testing.T) {
	priced := func(placeholder int) string {
		return withPolicy("totals: monthlyPrice: <=10") + fmt.Sprintf("environments: default: rates: bucket: %d", placeholder)
	}
	w := newWorld(t)
	w.use(priced(10))
	w.Expect(w.apply(hello("web:1", plain))).To(And(beIn(claim.Ready), HaveField("Warnings", BeEmpty())))
	w.use(priced(20))
	w.Expect(w.apply(hello("web:2", plain))).To(tolerate())
	w.Expect(w.apply("infra: {assets: {bucket: {}}, more: {bucket: {}}}")).To(And(beIn(claim.Invalid), say("is 40 (policy p of environment default); 20 is tolerated")))
}

func TestTheStatusShowsNoValueOfABreach(t *testing.T) {
	w := breaching(t, "app: {image: web, env: {A: hunter2, B: $(infra.db.password)}}, infra: {"+database+"}", `workloads: env: [string]: =~"^ok"`)
	status := w.Status("shop")
	w.Expect(status.Tolerated).To(HaveLen(2))
	w.Expect(w.env("B")).To(HavePrefix(simulate.MadeUp))
	w.Expect(asJSON(status)).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring(w.env("B"))))
}

func TestAnOlderLibraryToleratesNothing(t *testing.T) {
	w := newWorld(t)
	w.catalog = firstLibrary(t)
	w.Expect(w.apply(scaled("web:1", 5))).To(And(beIn(claim.Ready), HaveField("Accepted", "")))

	files := catalog.Files{"p.cue": "package c\n" + withPolicy(few)[len(noPolicy):]}
	for name, text := range w.catalog.Files() {
		files[name] = text
	}
	var err error
	w.catalog, err = catalog.Load(files)
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(w.apply(scaled("web:1", 5))).To(refuseAt("spec.app.replicas"))

	w.use(withPolicy(few))
	w.Expect(w.apply(scaled("web:1", 5))).To(tolerate())
}
