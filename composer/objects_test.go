package composer_test

import (
	"encoding/base64"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const (
	anywhere = `environments: e: namespaces: ["*"]` + "\n"
	volume   = "PersistentVolumeClaim"

	store = anywhere + `types: store: {
		#params: volumes: *1 | int
		#node: _
		kinds: [{apiVersion: "v1", kind: "PersistentVolumeClaim"}]
		for i in [1, 2] if i <= #params.volumes {
			objects: "v\(i)": {role: "Main", health: healthy: "true"}
			objects: "v\(i)": manifest: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: "\(#node.name)-\(i)"}
		}
	}`
)

func volumes(count, more string) string {
	return "infra: {s: {store: {volumes: " + count + "}" + more + "}}"
}

func TestARemovalIsAChangeToApprove(t *testing.T) {
	const manual = deletes + ", approval: Manual"
	w := newWorld(t)
	w.use(store)
	w.apply(volumes("2", deletes))
	second := w.List(volume)[1].Ref()

	w.Expect(w.apply(volumes("1", manual)).Node("infra.s")).To(And(haveReason(claim.AwaitingApproval, "ChangePending"), say("which deletes "+second.String())))
	w.Expect(w.List(volume)).To(HaveLen(2))

	w.Expect(w.approve("infra.s")).To(beIn(claim.Ready))
	w.Expect(w.List(volume)).To(HaveLen(1))
}

func TestARemovalWaitsOutASuspension(t *testing.T) {
	for name, before := range map[string]string{"UnderDelete": deletes, "AlongWithDelete": ""} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(store)
			w.apply(volumes("2", before))
			w.Expect(w.apply(volumes("1", deletes+", suspend: true")).Node("infra.s")).To(HaveField("Reason", "Suspended"))
			w.Expect(w.List(volume)).To(HaveLen(2))

			w.Expect(w.apply(volumes("1", deletes))).To(beIn(claim.Ready))
			w.Expect(w.List(volume)).To(HaveLen(1))
		})
	}
}

func TestAnApprovalOfDeleteNamesWhatWasOnlyRetained(t *testing.T) {
	w := newWorld(t)
	w.use(store)
	w.apply(volumes("2", ""))
	w.apply(volumes("1", ""))
	status := w.apply(volumes("1", deletes+", approval: Manual"))
	w.Expect(status.Node("infra.s")).To(And(HaveField("Reason", "DeletePending"), say("which deletes "+w.List(volume)[1].Ref().String())))
}

func TestARetainedObjectDoesNotHoldUpATeardown(t *testing.T) {
	w := newWorld(t)
	w.use(store)
	w.apply("app: {image: x, dependsOn: [infra.s]}, infra: {s: {store: {}, dependsOn: [infra.b]}, b: {" + plain + deletes + "}}")
	start := len(w.Log)
	w.DeleteClaim("shop")
	for w.Tick(nil) {
	}
	var gone []string
	for _, e := range w.Log[start:] {
		if kind := e.Object.Ref().Kind; kind == "Deployment" && e.Action == simulate.Gone || kind == "Terraform" && e.Action == simulate.Deleted {
			gone = append(gone, kind)
		}
	}
	w.Expect(gone).To(Equal([]string{"Deployment", "Terraform"}))
	w.Expect(w.List("Usage")).To(BeEmpty())
	w.Expect(w.List(volume)).To(HaveLen(1))
}

// cache is a type of one custom resource, with more fields for that object.
func cache(more string) string {
	return anywhere + `types: cache: {
		#params: size: *1 | int
		#node: _
		kinds: [{apiVersion: "example.com/v1", kind: "Cache"}]
		objects: c: {role: "Main", manifest: {apiVersion: "example.com/v1", kind: "Cache", metadata: name: #node.name, spec: size: #params.size}}
		objects: c: {` + more + `}
	}`
}

func cached(image, size string) string {
	return "app: {image: " + image + ", dependsOn: [infra.c]}, infra: {c: {cache: {size: " + size + "}}}"
}

// controls makes a controller for a kind write only what the test sets.
func (w *world) controls(kind string) {
	w.Controllers = map[string]func(resource.Object) resource.Object{kind: func(resource.Object) resource.Object { return nil }}
}

func readyAt(generation float64) map[string]any {
	return map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True", "observedGeneration": generation}}}
}

func TestOnlyAStatusAboutThePresentGenerationOpensTheGate(t *testing.T) {
	for name, rule := range map[string]string{
		"Kstatus":          "",
		"ARule":            `health: healthy: "self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"`,
		"ARuleOnAnAbsence": `health: healthy: "!self.?status.?error.hasValue()"`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(cache(rule))
			w.controls("Cache")
			w.Expect(w.apply(cached("first", "1")).Node("app")).To(beIn(claim.Waiting), "it has no status")
			w.setStatus(w.object("infra.c"), readyAt(1))
			w.Expect(w.settle()).To(beIn(claim.Ready))

			w.Expect(w.apply(cached("second", "2")).Node("app")).To(beIn(claim.Held), "its condition is about the generation before")
			w.setStatus(w.object("infra.c"), readyAt(2))
			w.Expect(w.settle()).To(beIn(claim.Ready))
		})
	}
}

func TestAKindThatHasNoStatusPasses(t *testing.T) {
	w := newWorld(t)
	w.use(cache(""))
	w.Controllers = map[string]func(resource.Object) resource.Object{"Cache": nil}
	w.Expect(w.apply(cached("first", "1"))).To(beIn(claim.Ready))
	w.Expect(w.apply(cached("second", "2"))).To(beIn(claim.Ready))
	w.Expect(w.reconcile().Response.Queries).NotTo(ContainElement(HaveField("Schema", true)), "a schema is too large to ask for on every call")
}

const phases = `named: "Run", health: {healthy: "self.status.phase == 'Done'", failed: "self.status.phase == 'Failed'"}`

func TestARunKeepsItsHealthRule(t *testing.T) {
	w := newWorld(t)
	w.use(cache(phases))
	w.controls("Cache")
	w.apply(cached("first", "1"))
	first := w.object("infra.c")

	w.setStatus(first, map[string]any{"phase": "Running"})
	w.Expect(w.settle().Node("infra.c")).To(beIn(claim.Progressing))
	w.Expect(w.apply(cached("first", "2")).Node("infra.c")).To(haveReason(claim.Held, "PreviousRunActive"))

	w.apply(cached("first", "1"))
	w.setStatus(first, map[string]any{"phase": "Failed"})
	w.Expect(w.settle()).To(And(beIn(claim.Failed), say("purlin retry shop infra.c")))

	w.Annotate("shop", claim.AnnotationRetry, "infra.c=1")
	w.settle()
	w.Expect(w.object("infra.c").Ref()).NotTo(Equal(first.Ref()))
	w.setStatus(w.object("infra.c"), map[string]any{"phase": "Done"})
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestATypeWithARunKeepsItsOtherObjectsAndTheirProtection(t *testing.T) {
	w := newWorld(t)
	w.use(anywhere + `
		types: seeded: {
			#params: {}
			#node: _
			kinds: [{apiVersion: "v1", kind: "PersistentVolumeClaim"}, {apiVersion: "batch/v1", kind: "Job"}]
			objects: v: {role: "Main", health: healthy: "true", manifest: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: #node.name}}
			objects: seed: {role: "Passing", named: "Run", manifest: {apiVersion: "batch/v1", kind: "Job", metadata: name: #node.name, spec: {}}}
		}`)
	w.Expect(w.apply("infra: {s: {seeded: {}" + deletes + "}}").Message).To(Equal("infra.s is ready"))
	w.Expect(w.List(volume)).To(HaveLen(1))

	w.apply("infra: {s: {seeded: {}}}")
	w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty())
	w.Expect(w.apply("").Node("infra.s")).To(haveReason(claim.Removing, claim.ReasonRetained))
}

func TestASensitiveOutputOfObjectsCanBeShared(t *testing.T) {
	const user = "app: {image: x, env: {P: $(infra.c.password)}}, infra: {c: {ref: {claim: owner, key: c, type: cache}}}"
	operatorWrites := func(w *world, value string) {
		w.Put(resource.Object{
			"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "made-by-operator"},
			"data": map[string]any{"p": base64.StdEncoding.EncodeToString([]byte(value))},
		})
	}
	for name, output := range map[string]string{
		"InAnOperatorsSecret": `outputs: password: {sensitive: true, secret: {name: "made-by-operator", key: "p"}}`,
		"AConstant":           `outputs: password: {sensitive: true, value: "` + password + `"}`,
		"InItsOwnSecret": `outputs: password: {sensitive: true, secret: {name: "$(object.s)", key: "p"}}
			objects: s: {named: "Content", manifest: {apiVersion: "v1", kind: "Secret", metadata: name: "own", stringData: p: "` + password + `"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(anywhere + `types: cache: {
				#params: {}
				kinds: [{apiVersion: "example.com/v1", kind: "Cache"}, {apiVersion: "v1", kind: "Secret"}]
				objects: c: {role: "Main", manifest: {apiVersion: "example.com/v1", kind: "Cache", metadata: name: "c", spec: {}}}
				` + output + "}")
			operatorWrites(w, password)
			w.put("owner", "infra: {c: {cache: {}, shareWith: [shop]}}")
			w.Expect(w.apply(user)).To(beIn(claim.Ready))
			w.Expect(w.env("P")).To(Equal(password))
			w.Expect(w.Status("owner")).To(beIn(claim.Ready))
			for _, o := range w.List("") {
				w.Expect(asJSON(simulate.With(o, nil, "data"))).NotTo(ContainSubstring(password))
			}

			if name == "InAnOperatorsSecret" {
				operatorWrites(w, "rotated")
				w.Expect(w.settle()).To(beIn(claim.Ready))
				w.Expect(w.env("P")).To(Equal("rotated"))
				w.Expect(w.Objects("owner", "infra.c")).To(HaveLen(2), "the Cache, and one copy")

				w.put("owner", "infra: {c: {cache: {}}}")
				w.settle()
				w.Expect(w.Objects("owner", "infra.c")).To(HaveLen(1), "the copy goes once nothing is shared")
			}
		})
	}
}

func TestAStatusCannotPointAnotherClaimAtAnySecret(t *testing.T) {
	w := newWorld(t)
	w.Put(simulate.With(resource.Object{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"k": "c2VjcmV0"}}, "platform", "metadata", "name"))
	status := claim.Status{ObservedGeneration: 1, Nodes: []claim.NodeStatus{{
		ID: "infra.db", Phase: claim.Ready, Passed: "x",
		Shared: &claim.Shared{With: []string{"shop"}, Open: true, Secrets: map[string]claim.SecretKey{"password": {Name: "platform", Key: "k"}}},
	}}}
	w.Put(resource.Object{"apiVersion": claim.APIVersion, "kind": claim.Kind, "metadata": map[string]any{"name": "owner"}, "status": status.Object()})
	w.Expect(w.apply("app: {image: x, env: {P: $(infra.d.password)}}, infra: {d: {ref: {claim: owner, key: db}}}").Node("app")).To(HaveField("Reason", "OutputMissing"))
}
