package composer_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const (
	bareModule = anywhere + `types: db: {
		#params: size: *1 | int @var()
		#node: _
		module: {source: "purlin-modules", path: "db"}
		outputs: {host: {}, password: sensitive: true}
		kinds: [{apiVersion: "v1", kind: "Service"}, {apiVersion: "v1", kind: "Secret"}, {apiVersion: "apps/v1", kind: "Deployment"}, {apiVersion: "v1", kind: "PersistentVolumeClaim"}]
	}
	`
	pooled = bareModule + `types: db: {
		#params: _
		#node: _
		companions: {
			login: {named: "Content", manifest: {apiVersion: "v1", kind: "Secret", metadata: name: #node.name + "-login", stringData: URL: "$(self.password)@$(self.host)"}}
			alias: manifest: {apiVersion: "v1", kind: "Service", metadata: name: #node.name, spec: {type: "ExternalName", externalName: "$(self.host)"}}
			pooler: {role: "Main", manifest: {apiVersion: "apps/v1", kind: "Deployment", metadata: name: #node.name, spec: {
				replicas: 1
				template: spec: containers: [{args: ["\(#params.size)"], envFrom: [{secretRef: name: "$(object.login)"}]}]
			}}}
		}
		outputs: {
			alias: from: {object: "alias", expr: "self.metadata.name"}
			secretName: value: "$(object.login)"
			url: {sensitive: true, template: "$(self.password)@$(self.alias)"}
		}
	}
	`
	withVolume = `types: db: companions: data: manifest: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: "data", spec: {}}` + "\n"
	companions = "infra.db.objects"
)

func usesPooled(size, more string) string {
	return "app: {image: x, env: {U: $(infra.db.url), S: '" + size + "'}}, infra: {db: {db: {size: " + size + "}" + more + "}}"
}

func newPooled(t *testing.T, catalog, more string) *world {
	w := newWorld(t)
	w.use(catalog)
	w.Output = func(_ resource.Object, name string, _ bool) any {
		return map[string]string{"host": "rds.example.com", "password": password}[name]
	}
	w.put("shop", usesPooled("1", more))
	_, err := w.Settle("shop", true)
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(w.Status("shop")).To(beIn(claim.Ready))
	return w
}

func TestCompanionsUseTheirModulesOutputs(t *testing.T) {
	w := newPooled(t, pooled, "")
	name := w.object(companions).Ref().Name
	w.Expect(w.Get("Service", name).Text("spec", "externalName")).To(Equal("rds.example.com"))
	w.Expect(w.env("U")).To(Equal(password + "@" + name))
	w.Expect(w.Status("shop").Outputs).To(And(HaveLen(1), HaveKeyWithValue("db", And(HaveKey("host"), HaveKey("alias"), Not(HaveKey("url"))))))
	w.Expect(w.reconcile().Wrote).To(BeFalse())

	w.Expect(w.apply("app: {image: x, envFrom: {secrets: [$(infra.db.secretName)]}}, infra: {db: {db: {}}}")).To(beIn(claim.Ready))
	url, _ := w.copied("app", "Secret").SecretValue("URL")
	w.Expect(url).To(Equal(password + "@rds.example.com"))
	for _, o := range w.List("") {
		w.Expect(asJSON(simulate.With(o, nil, "data"))).NotTo(ContainSubstring(password))
	}
}

func TestPromise1CompanionsFollowTheModuleAndDependantsFollowBoth(t *testing.T) {
	w := newPooled(t, pooled, "")
	w.failing = []string{"infra.db"}
	w.apply(usesPooled("2", ""))
	w.Expect(w.node(companions)).To(beIn(claim.Held))
	w.Expect(w.restarted()).To(BeFalse())

	w.failing = []string{companions}
	w.Expect(w.apply(usesPooled("3", ""))).To(And(beIn(claim.Failed), say("app is held at x: infra.db.objects")))
	w.Expect(w.node("infra.db")).To(beIn(claim.Ready))

	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestPromise7ApprovalAndSuspensionHoldForCompanions(t *testing.T) {
	const manual = ", approval: Manual"
	w := newPooled(t, pooled, manual)
	w.Expect(w.apply(usesPooled("2", manual)).Node("infra.db")).To(haveReason(claim.AwaitingApproval, claim.ReasonPlanPending))
	w.Expect(w.approve("infra.db").Node(companions)).To(haveReason(claim.AwaitingApproval, "ChangePending"))
	w.Expect(w.restarted()).To(BeFalse())
	w.Expect(w.approve(companions)).To(beIn(claim.Ready))

	w.use(pooled + `types: db: companions: alias: manifest: spec: ports: [{port: 1}]`)
	w.Expect(w.apply(usesPooled("2", ", suspend: true")).Node(companions)).To(haveReason(claim.Held, "Suspended"))
}

func TestATypeGainsAndLosesCompanions(t *testing.T) {
	spec := func(more string) string {
		return "app: {image: x, env: {H: $(infra.db.host)}}, infra: {db: {db: {}" + more + "}}"
	}
	w := newWorld(t)
	w.use(bareModule)
	w.apply(spec(""))
	w.use(pooled)
	w.Expect(w.apply(spec(""))).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Changed, "Terraform")).To(BeEmpty())
	w.Expect(w.restarted()).To(BeFalse())

	w.use(bareModule)
	w.Expect(w.apply(spec(", suspend: true")).Node(companions)).To(haveReason(claim.Removing, "Suspended"))
	w.Expect(w.apply(spec(", approval: Manual"))).To(And(beIn(claim.AwaitingApproval), say("purlin approve shop infra.db.objects")))
	w.Expect(w.Objects("shop", companions)).To(HaveLen(3))
	w.Expect(w.approve(companions)).To(beIn(claim.Ready))
	w.Expect(w.Objects("shop", companions)).To(BeEmpty())
}

func TestPromise6CompanionsGoBetweenTheirDependantsAndTheModule(t *testing.T) {
	for name, more := range map[string]string{"Retain": "", "Delete": deletes} {
		t.Run(name, func(t *testing.T) {
			order := func(events []simulate.Event) (nodes []string) {
				for _, e := range events {
					if kind := e.Object.Ref().Kind; (kind == "Deployment" || kind == "Terraform") && (e.Action == simulate.Deleted || e.Action == simulate.Gone) {
						nodes = append(nodes, e.Node())
					}
				}
				return nodes
			}
			want := []string{"app", "app", companions, companions, "infra.db", "infra.db"}
			w := newPooled(t, pooled, more)
			w.Expect(w.apply("")).To(beIn(claim.Ready))
			w.Expect(order(w.events)).To(Equal(want))
			w.Expect(w.did(simulate.Destroyed, "Terraform")).To(HaveLen(strings.Count(more, "Delete")))

			w = newPooled(t, pooled, more)
			start := len(w.Log)
			w.teardown()
			w.Expect(order(w.Log[start:])).To(Equal(want))
			w.Expect(w.List("Service")).To(BeEmpty())
		})
	}
}

func TestPromise5CompanionsThatHoldDataAreRetained(t *testing.T) {
	for name, tc := range map[string]struct {
		policy string
		do     func(w *world)
	}{
		"TheClaimIsDeleted": {"", func(w *world) { w.teardown() }},
		"TheEntryIsRemoved": {"", func(w *world) {
			w.Expect(w.apply("").Node(companions)).To(haveReason(claim.Removing, claim.ReasonRetained))
		}},
		"RetainComesInAnInvalidEdit": {deletes, func(w *world) {
			w.Expect(w.apply(usesPooled("1", ", deletionPolicy: Retain, nonsense: 1"))).To(beIn(claim.Invalid))
			w.teardown()
		}},
		"TheTypeDropsItAndThenTheEntryGoes": {"", func(w *world) {
			w.use(pooled)
			w.Expect(w.apply(usesPooled("1", "")).Node(companions)).To(haveReason(claim.Ready, "ObjectRetained"))
			w.Expect(w.apply("").Node(companions)).To(haveReason(claim.Removing, claim.ReasonRetained))
			w.Expect(w.Objects("shop", companions)).To(HaveLen(4))
		}},
		"TheTypeDropsAll": {"", func(w *world) {
			w.use(bareModule)
			w.Expect(w.apply("infra: {db: {db: {}}}").Node(companions)).To(And(haveReason(claim.Removing, claim.ReasonRetained), say("no longer part of its type")))
		}},
		"TheTypeDropsAllUnderDelete": {deletes, func(w *world) {
			w.use(bareModule)
			w.Expect(w.apply("infra: {db: {db: {}" + deletes + "}}").Node(companions)).To(beIn(claim.AwaitingApproval))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newPooled(t, pooled+withVolume, tc.policy)
			tc.do(w)
			w.Expect(w.List(volume)).To(HaveLen(1))
		})
	}
	for name, tc := range map[string]struct{ catalog, policy string }{
		"UnlessDeleteIsInForce": {withVolume, deletes},
		"UnlessTheyAreMarked":   {withVolume + "types: db: companions: data: stateless: true", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newPooled(t, pooled+tc.catalog, tc.policy)
			w.Expect(w.apply("")).To(beIn(claim.Ready))
			w.Expect(w.List(volume)).To(BeEmpty())
		})
	}
}

func TestCompanionsMoveWithTheirEntry(t *testing.T) {
	w := newPooled(t, pooled, deletes)
	w.Expect(w.apply("infra: {other: {db: {}}}").Node("infra.other")).To(HaveField("Reason", claim.ReasonRenamed))
	w.Expect(w.Objects("shop", companions)).To(HaveLen(3))
	w.Expect(w.apply("infra: {other: {db: {}, movedFrom: db}}")).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Created, "Deployment")).To(BeEmpty())
	w.Expect(w.Objects("shop", "infra.other.objects")).To(HaveLen(3))
}

func TestASharedEntryIncludesItsCompanions(t *testing.T) {
	w := newWorld(t)
	w.use(pooled)
	w.failing = []string{companions}
	w.put("owner", "infra: {db: {db: {}, shareWith: [shop]}}")
	w.Expect(w.apply("app: {image: x, env: {U: $(infra.d.url)}}, infra: {d: {ref: {claim: owner, key: db, type: db}}}").Node("infra.d")).To(HaveField("Reason", "OwnerNotReady"))
	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.env("U")).To(ContainSubstring("@owner-db-"))

	w.put("owner", "")
	w.settle()
	w.Expect(w.Objects("owner", companions)).To(HaveLen(3))
	w.Expect(w.List("Terraform")).To(HaveLen(1))
}

func TestObjectsWinOverAModuleAndItsCompanions(t *testing.T) {
	w := newWorld(t)
	w.use(thing(asModule + `, companions: s: {role: "Main", manifest: {apiVersion: "v1", kind: "Service", metadata: name: "s"}}, ` + asObjects))
	w.Expect(w.apply(usesThing("")).Nodes).To(ConsistOf(HaveField("ID", "infra.t"), HaveField("ID", "app")))
}

func TestACompanionKeepsTheTypeOfAnOutput(t *testing.T) {
	w := newWorld(t)
	w.use(pooled + `types: db: {outputs: port: {}, companions: alias: manifest: spec: ports: [{port: "$(self.port|typed)"}]}`)
	w.Output = func(_ resource.Object, name string, _ bool) any {
		return map[string]any{"host": "h", "password": password, "port": 5432}[name]
	}
	w.Expect(w.apply("infra: {db: {db: {}}}")).To(beIn(claim.Ready))
	w.Expect(asJSON(w.List("Service")[0].Get("spec", "ports"))).To(Equal(`[{"port":5432}]`))
}

func TestFaultsOfCompanionsAreTheCatalogs(t *testing.T) {
	field := func(value string) string {
		return pooled + `types: db: companions: alias: manifest: spec: x: "` + value + `"`
	}
	for name, tc := range map[string]struct{ catalog, want string }{
		"ASensitiveOutputOutsideASecret": {field("$(self.password)"), "puts the sensitive $(infra.db.password) outside a Secret"},
		"TheirOwnOutput":                 {field("$(self.alias)"), "not an output of its module"},
		"ATemplateOfTheirOwnOutput":      {field("$(self.url)"), "not an output of its module"},
		"ATypedValueInText":              {field("a$(self.host|typed)"), "the whole value of a field"},
		"AKindThatIsNotListed":           {pooled + `types: db: companions: c: manifest: {apiVersion: "v1", kind: "Pod", metadata: name: "p"}`, "its kinds do not list"},
		"NoMain":                         {bareModule + withVolume, `needs role: "Main"`},
		"NoModule":                       {anywhere + "types: db: #params: {}\n" + withVolume, "has companions and no module"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(tc.catalog)
			w.Expect(w.apply("infra: {db: {db: {}}}")).To(And(beIn(claim.Invalid), say(tc.want)))
		})
	}
}
