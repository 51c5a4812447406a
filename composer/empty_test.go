package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// The three things that the type thing can be.
const (
	asModule  = `module: {source: "purlin-modules", path: "thing"}, outputs: host: {}`
	asObjects = `objects: v: {role: "Main", manifest: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: #node.name, spec: {}}}, outputs: host: value: "own"`
	asNothing = `outputs: host: value: "db.corp"`
)

func thing(fields string) string {
	return anywhere + `types: thing: {#params: {}, #node: _, kinds: [{apiVersion: "v1", kind: "PersistentVolumeClaim"}], ` + fields + "}"
}

func usesThing(more string) string {
	return "app: {image: x, env: {H: $(infra.t.host)}}, infra: {t: {thing: {}" + more + "}}"
}

func TestAnEmptyEntryIsReadyAtOnce(t *testing.T) {
	for name, tc := range map[string]struct{ fields, more string }{
		"NeitherModuleNorObjects": {asNothing, ""},
		"NoObjectsWinOverAModule": {asModule + ", objects: {}, " + asNothing, ""},
		"ATemplateOfConstants":    {`outputs: {name: value: "db", host: template: "$(self.name).corp"}`, ""},
		"ATemplateAlone":          {`outputs: host: template: "db.corp"`, ""},
		"NothingToApprove":        {asNothing, deletes + ", approval: Manual"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(thing(tc.fields))
			w.put("shop", usesThing(tc.more))
			w.reconcile()
			w.Expect(w.node("infra.t")).To(beIn(claim.Ready))
			w.Expect(w.node("app")).To(beIn(claim.Progressing))
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.env("H")).To(Equal("db.corp"))
			w.Expect(w.Objects("shop", "infra.t")).To(BeEmpty())
			w.Expect(w.apply("app: {image: x}").Nodes).To(HaveLen(1))
		})
	}
}

func TestPromise5AnEntryDoesNotBecomeEmpty(t *testing.T) {
	for name, was := range map[string]string{"AModule": asModule, "Objects": asObjects} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(thing(was))
			w.Expect(w.apply(usesThing(deletes))).To(beIn(claim.Ready))
			host, objects := w.env("H"), len(w.Objects("shop", "infra.t"))

			w.use(thing(asNothing))
			w.Expect(w.apply(usesThing(deletes)).Node("infra.t")).To(And(haveReason(claim.Failed, claim.ReasonChangeRefused), say("remove the entry")))
			w.Annotate("shop", claim.AnnotationOverride, "infra.t=2030-01-01T00:00:00Z")
			w.settle()
			w.Expect(w.Objects("shop", "infra.t")).To(HaveLen(objects))
			w.Expect(w.env("H")).To(Equal(host))

			w.Expect(w.apply("app: {image: x}, infra: {u: {thing: {}" + deletes + "}}").Node("infra.u")).To(HaveField("Reason", claim.ReasonRenamed))
			w.Expect(w.apply("app: {image: x}")).To(beIn(claim.Ready))
			w.Expect(w.apply(usesThing(""))).To(beIn(claim.Ready))
			w.Expect(w.env("H")).To(Equal("db.corp"))
		})
	}
}

func TestPromise5AnEmptyEntryWithOutputsIsNotReplacedUnasked(t *testing.T) {
	for name, is := range map[string]string{"AModule": asModule, "Objects": asObjects} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(thing(asNothing))
			w.apply(usesThing(""))

			w.use(thing(is))
			w.failing = []string{"infra.b"}
			behind := usesThing(", dependsOn: [infra.b]}, b: {" + plain)
			w.Expect(w.apply(behind).Node("infra.t")).To(haveReason(claim.Waiting, claim.ReasonBlocked))
			w.failing = nil
			w.Expect(w.apply(usesThing("")).Node("infra.t")).To(And(haveReason(claim.AwaitingApproval, "ChangePending"), say("none of the data")))
			w.Expect(w.Objects("shop", "infra.t")).To(BeEmpty())
			w.Expect(w.env("H")).To(Equal("db.corp"))

			w.Expect(w.approve("infra.t")).To(beIn(claim.Ready))
			w.Expect(w.env("H")).NotTo(Equal("db.corp"))
		})
	}
	t.Run("WithNoOutputs", func(t *testing.T) {
		w := newWorld(t)
		w.use(thing(""))
		w.Expect(w.apply("infra: {t: {thing: {}}}")).To(beIn(claim.Ready))
		w.use(thing(asModule))
		w.Expect(w.apply("infra: {t: {thing: {}}}")).To(beIn(claim.Ready))
		w.Expect(w.List("Terraform")).To(HaveLen(1))
	})
}

func TestAnEmptyEntryIsNotTakenForARenamedOne(t *testing.T) {
	w := newWorld(t)
	w.use(anywhere + `types: thing: {#params: own: *false | bool, if #params.own {` + asModule + `}}`)
	w.Expect(w.apply("infra: {a: {thing: {}}, b: {thing: {own: true}}}")).To(beIn(claim.Ready))
	w.Expect(w.apply("infra: {a: {thing: {}}}").Message).To(Equal("infra.a is ready"))
}

func TestAnEmptyNetworkServesAClaimThatWiresIt(t *testing.T) {
	w := newWorld(t)
	w.use(`environments: e: {namespaces: ["*"], values: inCluster: std.#InCluster, types: ["network", "postgres"]}
		types: network: objects: {}`)
	const infra = "infra: {net: {network: {cidr: 10.0.0.0/16}}, db: {postgres: {}, inputs: {subnetIds: $(infra.net.subnetIds)}}}"
	w.Expect(w.apply(infra)).To(beIn(claim.Ready))
	w.Expect(w.List("Terraform")).To(BeEmpty())
	w.Expect(w.apply("app: {image: x, env: {V: $(infra.net.vpcId)}}, " + infra)).To(And(beIn(claim.Invalid), say(`infra.net is empty in environment e, and has no value for its output "vpcId"`)))
}

func TestPromise6ATeardownIsOrderedThroughAnEmptyEntry(t *testing.T) {
	w := newWorld(t)
	w.use(thing(asNothing))
	w.Expect(w.apply(usesThing(", dependsOn: [infra.b]}, b: {" + plain + deletes))).To(beIn(claim.Ready))
	w.Expect(w.teardown("Deployment", "Terraform")).To(Equal([]string{"deleted Deployment", "gone Deployment", "deleted Terraform", "gone Terraform"}))
}

// teardown deletes the claim, and lists what then happened to the objects of some kinds.
func (w *world) teardown(kinds ...string) (happened []string) {
	start := len(w.Log)
	w.DeleteClaim("shop")
	for w.Tick(nil) {
	}
	for _, e := range w.Log[start:] {
		for _, kind := range kinds {
			if e.Object.Ref().Kind == kind && (e.Action == simulate.Deleted || e.Action == simulate.Gone) {
				happened = append(happened, string(e.Action)+" "+kind)
			}
		}
	}
	return happened
}

func TestAnEmptyEntryReadsAndSharesWhatThePlatformProvides(t *testing.T) {
	w := newWorld(t)
	w.use(thing(`outputs: {host: configMap: {name: "corp", key: "host"}, password: {sensitive: true, secret: {name: "corp", key: "p"}}}`))
	w.put("owner", "infra: {t: {thing: {}, shareWith: [shop]}}")
	w.give("ConfigMap", "corp", "host", "db.corp")
	w.apply("app: {image: x, env: {P: $(infra.t.password)@$(infra.t.host)}}, infra: {t: {ref: {claim: owner, key: t, type: thing}}}")
	w.Expect(w.Status("owner")).To(And(beIn(claim.Failed), say(`no value for its output "password", which is the key "p" of Secret corp`)))

	w.give("Secret", "corp", "p", password)
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.env("P")).To(Equal(password + "@db.corp"))
	w.Expect(w.Objects("owner", "infra.t")[0].Ref().Name).To(HavePrefix("owner-t-shared-"))
}

func TestAnOutputComesFromAConfigMap(t *testing.T) {
	t.Run("AnOperators", func(t *testing.T) {
		w := newWorld(t)
		w.use(cache("") + "\n" + `types: cache: outputs: host: configMap: {name: "bucket", key: "BUCKET_HOST"}`)
		const spec = "app: {image: x, env: {H: $(infra.c.host)}}, infra: {c: {cache: {}}}"
		w.Expect(w.apply(spec).Node("infra.c")).To(And(haveReason(claim.Failed, "OutputMissing"), say(`the key "BUCKET_HOST" of ConfigMap bucket`)))
		w.give("ConfigMap", "bucket", "BUCKET_HOST", "rgw")
		w.Expect(string(w.settle().Outputs["c"]["host"])).To(Equal(`"rgw"`))

		w.give("ConfigMap", "bucket", "BUCKET_HOST", "rgw-2")
		w.Expect(w.settle()).To(beIn(claim.Ready))
		w.Expect(w.restarted()).To(BeTrue())
		w.Expect(w.env("H")).To(Equal("rgw-2"))
	})
	t.Run("ItsOwn", func(t *testing.T) {
		w := newWorld(t)
		w.use(anywhere + `types: thing: {
			#params: {}
			kinds: [{apiVersion: "v1", kind: "ConfigMap"}]
			objects: c: {role: "Main", named: "Content", manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "c", data: h: "own"}}
			outputs: host: configMap: {name: "$(object.c)", key: "h"}
		}`)
		w.Expect(w.apply(usesThing(""))).To(beIn(claim.Ready))
		w.Expect(w.env("H")).To(Equal("own"))
	})
}

func TestAnOutputThatCannotBeReadIsTheCatalogsFault(t *testing.T) {
	for name, tc := range map[string]struct{ output, want string }{
		"SensitiveFromAConfigMap": {`{sensitive: true, configMap: {name: "c", key: "k"}}`, "is sensitive, so it must come from a Secret"},
		"FromAPlan":               {`configMap: {name: "tfplan-default-x", key: "k"}`, "is the platform's own"},
		"FromNoSibling":           {`configMap: {name: "$(object.c)", key: "k"}`, "names none of its ConfigMaps"},
		"FromNoObject":            {`from: {object: "c", expr: "1"}`, "a from that names one of its objects"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(thing("outputs: host: " + tc.output))
			w.Expect(w.apply(usesThing(""))).To(And(beIn(claim.Invalid), say(tc.want)))
		})
	}
}
