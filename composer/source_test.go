package composer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const moduleChain = `app: {image: x, env: {C: $(infra.c.name)}}, infra: {
	a: {bucket: {}}, b: {queue: {}, dependsOn: [infra.a]}, c: {bucket: {}, dependsOn: [infra.b], deletionPolicy: Delete}}`

// modules returns the revision that each of some nodes would run.
func (w *world) modules(ids ...string) []string {
	var revisions []string
	for _, id := range ids {
		revisions = append(revisions, w.SourceOf(w.object(id)))
	}
	return revisions
}

func (w *world) pin(id string) resource.Object {
	from := w.object(id).Map("spec", "sourceRef")
	return w.Get(from.Text("kind"), from.Text("name"))
}

// putSource stores a source as source-controller leaves it once it has fetched a revision with some content.
func (w *world) putSource(kind, name string, spec map[string]any, revision, content string) {
	w.Put(resource.Object{
		"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": kind, "spec": spec,
		"metadata": map[string]any{"name": name, "labels": map[string]any{"sharding.fluxcd.io/key": "one", "app.kubernetes.io/instance": "tenants"}},
		"status":   map[string]any{"observedGeneration": 1.0, "artifact": map[string]any{"revision": revision, "digest": content}},
	})
}

func TestPromise1ANewModuleGoesThroughTheGatesInOrder(t *testing.T) {
	w := newWorld(t)
	w.apply(moduleChain)
	w.Source, w.failing = "v2", []string{"infra.b"}
	w.Expect(w.settle().Node("infra.c")).To(haveReason(claim.Held, claim.ReasonBlocked))
	w.Expect(w.modules("infra.a", "infra.b", "infra.c")).To(HaveExactElements("v2", "v2", "v1"))

	w.Source, w.failing = "v3", nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Applied, "Terraform")).To(HaveExactElements("infra.a", "infra.b", "infra.c"))
	w.Expect(w.modules("infra.a", "infra.b", "infra.c")).To(HaveEach("v3"))
	w.Expect(w.List("OCIRepository")).To(HaveLen(3))
	w.Expect(w.restarted()).To(BeFalse())
}

func TestPromise7ASourceThatMovesDuringAnApprovalChangesNothingOfIt(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.plan(hello("web:1", versioned))
	read := w.object(assets)
	w.Source = "v2"
	w.tickUntilIdle()
	w.Expect(w.object(assets)).To(Equal(read), "no run began that could store another plan")
}

func TestAnEntryThatWaitsGathersNoSources(t *testing.T) {
	for name, stall := range map[string]func(*world){
		"ForApproval":    func(w *world) { w.Replaces = always },
		"ForItsRegistry": func(w *world) { w.SourceUnreachable = true },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(hello("web:1", plain))
			stall(w)
			for i := range 4 {
				w.Source = fmt.Sprint("next", i)
				w.Expect(w.settle()).NotTo(beIn(claim.Ready))
				w.Expect(len(w.List("OCIRepository"))).To(BeNumerically("<=", 2))
			}
		})
	}
}

func TestAModuleThatCannotBeFetchedLeavesTheLastInPlace(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.Source, w.SourceUnreachable = "v2", true
	w.Expect(w.settle().Node("infra.assets")).To(And(haveReason(claim.Failed, "SourceMissing"), say("cannot get its module at sha256:")))
	w.Expect(w.SourceOf(w.List("Terraform")[0])).To(Equal("v1"))

	w.Annotate("shop", claim.AnnotationRetry, "infra.assets=now")
	w.settle()
	w.Expect(w.List("OCIRepository")).To(ContainElement(Satisfy(func(o resource.Object) bool { return o.Annotation("reconcile.fluxcd.io/requestedAt") == "now" })))

	w.SourceUnreachable = false
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.modules("infra.assets")).To(ConsistOf("v2"))
}

func TestPromise4ASettledClaimNeedsNoSource(t *testing.T) {
	for name, lose := range map[string]func(*world){
		"Deleted":     func(w *world) { w.SourceDeleted = true },
		"Unreachable": func(w *world) { w.SourceUnreachable = true },
		"EditedAndNotFetched": func(w *world) {
			w.putSource("OCIRepository", "purlin-modules", map[string]any{"url": "oci://typo.invalid/x"}, "v1@sha256:0", "0")
			w.Put(simulate.With(w.Get("OCIRepository", "purlin-modules"), 2.0, "metadata", "generation"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(hello("web:1", plain))
			lose(w)
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.events).To(BeEmpty())
			w.Expect(w.apply(hello("web:2", versioned))).To(beIn(claim.Ready))
		})
	}
}

func TestPromise6TeardownNeedsNoSource(t *testing.T) {
	for name, remove := range map[string]func(*world){
		"Claim":   func(w *world) { w.DeleteClaim("shop") },
		"Entries": func(w *world) { w.put("shop", "app: {image: x}") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(moduleChain)
			w.Expect(w.Delete("OCIRepository", w.pin("infra.a").Ref().Name)).To(BeFalse(), "a source cannot go while it is used")
			w.SourceDeleted = true
			remove(w)
			w.settle()
			w.Expect(w.did(simulate.Destroyed, "Terraform")).To(ConsistOf("infra.c"))
			w.Expect(append(w.List("Terraform"), w.List("OCIRepository")...)).To(BeEmpty())
		})
	}
}

func TestAnObjectThatLostItsSourceGoesOnceItsClaimIsBack(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	old, pin := w.object(assets), w.pin(assets)
	w.Put(simulate.With(pin, nil, "metadata", "labels"))
	w.Expect(w.Delete(pin.Ref().Kind, pin.Ref().Name)).To(BeTrue())
	w.DeleteClaim("shop")
	w.tickUntilIdle()
	w.Expect(w.Get("Terraform", old.Ref().Name).Terminating()).To(BeTrue())

	w.Expect(w.apply(hello("web:1", plain))).To(beIn(claim.Ready))
	w.Expect(w.object(assets).UID()).NotTo(Equal(old.UID()))
}

func TestPromise6AClaimMayBeDeletedAtAnyStepOfARelease(t *testing.T) {
	for name, begin := range map[string]func(*world){
		"TheFirst": func(w *world) { w.put("shop", hello("web:1", plain)) },
		"OfANewModule": func(w *world) {
			w.apply(hello("web:1", plain))
			w.Source = "v2"
		},
	} {
		for steps := range 6 {
			t.Run(fmt.Sprint(name, "/", steps), func(t *testing.T) {
				w := newWorld(t)
				begin(w)
				for range steps {
					w.Tick(nil)
					// Crossplane applies objects one by one, and may never get to the Usages.
					_, err := w.Reconcile("shop", simulate.Faults{Cut: func(keys []string) []string {
						return slices.DeleteFunc(keys, func(key string) bool { return strings.Contains(key, "/Usage.") })
					}})
					w.Expect(err).NotTo(HaveOccurred())
				}
				w.Tick(nil)
				w.DeleteClaim("shop")
				w.tickUntilIdle()
				w.Expect(w.List("Terraform")).To(BeEmpty())
			})
		}
	}
}

func TestANewEntryWaitsForItsSource(t *testing.T) {
	w := newWorld(t)
	w.SourceDeleted = true
	w.Expect(w.apply(hello("web:1", plain)).Node("infra.assets")).To(And(haveReason(claim.Failed, "SourceMissing"), say("OCIRepository purlin-modules is not found")))
	w.Expect(w.List("Terraform")).To(BeEmpty(), "it could not be deleted")
	w.SourceDeleted = false
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

// A gate may open in Crossplane's third call, and a module that only then asked for its source would need a seventh.
func TestASourceIsAskedForBehindAClosedGate(t *testing.T) {
	w := newWorld(t)
	w.put("shop", "infra: {key: {random: {}}, assets: {bucket: {}, dependsOn: [infra.key]}}")
	r, err := w.Reconcile("shop", simulate.Faults{})
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(r.Response.Status.Node("infra.assets")).To(beIn(claim.Waiting))
	w.Expect(r.Response.Queries).To(ContainElement(HaveField("Name", "purlin-modules")))
}

func TestASuspendedEntryKeepsItsModule(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.apply(hello("web:1", plain+", suspend: true"))
	w.Source = "v2"
	w.Expect(w.apply(hello("web:2", plain+", suspend: true"))).To(beIn(claim.Ready))
	w.Expect(w.modules("infra.assets")).To(ConsistOf("v1"))
	w.apply(hello("web:2", plain))
	w.Expect(w.modules("infra.assets")).To(ConsistOf("v2"))
}

func TestARestoredEntryFindsItsSource(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.Restore()
	w.SourceDeleted = true
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.pin("infra.assets").Controller()).NotTo(BeNil())
}

func TestPromise4AnObjectOfTheFirstReleaseIsPinnedWithNothingApplied(t *testing.T) {
	w := newWorld(t)
	current := w.catalog
	w.catalog = firstLibrary(t)
	w.apply("app: {image: x, env: {A: $(infra.a.id)}}, infra: {a: {module: {source: modules, path: a, outputs: {id: {}}}}}")
	w.Expect(w.List("GitRepository")).To(BeEmpty(), "that catalog gives Crossplane no right to them")

	w.catalog = current
	w.Expect(w.apply("app: {image: x, env: {A: $(infra.a.id)}}, infra: {a: {module: {source: modules, path: a, outputs: {id: {}}}}}")).To(beIn(claim.Ready))
	w.Expect(w.pin("infra.a")).NotTo(BeNil())
	w.Expect(w.events).NotTo(ContainElement(HaveField("Action", BeElementOf(simulate.Applied, simulate.Destroyed, simulate.Deleted))))
	w.Expect(w.restarted()).To(BeFalse())
}

func TestACatalogsDigestWinsOverItsSource(t *testing.T) {
	w := newWorld(t)
	for _, sum := range []string{strings.Repeat("a", 64), strings.Repeat("b", 64)} {
		w.use(`environments: e: {namespaces: ["*"], values: region: "r", sources: "purlin-modules": digest: "sha256:` + sum + `"}`)
		w.Expect(w.apply(hello("web:1", plain))).To(beIn(claim.Ready))
		w.Expect(w.modules("infra.assets")).To(ConsistOf(sum))
		w.Source += "x"
		w.settle()
		w.Expect(w.events).To(BeEmpty())
		w.SourceDeleted = true // The last copy says where to fetch the next.
	}
}

func TestASourceThatCannotBePinnedIsUsedAsItIs(t *testing.T) {
	for _, source := range []string{`kind: "Bucket"`, `namespace: "flux-system"`} {
		w := newWorld(t)
		w.use(`environments: e: {namespaces: ["*"], values: region: "r", sources: "purlin-modules": {` + source + `}}`)
		w.Expect(w.apply(hello("web:1", plain))).To(beIn(claim.Ready))
		w.Expect(w.object("infra.assets").Text("spec", "sourceRef", "name")).To(Equal("purlin-modules"))
	}
}

const ownModule = "infra: {a: {module: {source: modules, path: a}}}"

func TestAPinCopiesItsSource(t *testing.T) {
	type object = map[string]any
	key := object{"name": "key"}
	for name, tc := range map[string]struct{ spec, want object }{
		"Branch": {
			object{"ref": object{"branch": "main"}, "secretRef": key, "ignore": "$(infra.x.y)", "suspend": true, "interval": "1m"},
			object{"ref": object{"branch": "main", "commit": "c0ffee"}, "secretRef": key, "ignore": "$(infra.x.y)", "interval": "24h"},
		},
		"SignedTag": {
			object{"ref": object{"branch": "main", "semver": "1.x"}, "verify": object{"mode": "TagAndHEAD", "secretRef": key}},
			object{"ref": object{"commit": "c0ffee"}, "verify": object{"mode": "HEAD", "secretRef": key}, "interval": "24h"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.putSource("GitRepository", "modules", tc.spec, "main@sha1:c0ffee", "files")
			w.Expect(w.apply(ownModule)).To(beIn(claim.Ready))
			w.Expect(w.pin("infra.a")["spec"]).To(Equal(tc.want))
			w.Expect(w.pin("infra.a").Map("metadata", "labels")).To(And(HaveKey("sharding.fluxcd.io/key"), Not(HaveKey("app.kubernetes.io/instance"))))
		})
	}
}

func TestACommitThatChangesNoFileIsNoNewModule(t *testing.T) {
	w := newWorld(t)
	w.putSource("GitRepository", "modules", map[string]any{}, "main@sha1:01", "files")
	w.apply(ownModule)
	w.putSource("GitRepository", "modules", map[string]any{}, "main@sha1:02", "files")
	w.settle()
	w.Expect(w.events).To(BeEmpty())
	w.putSource("GitRepository", "modules", map[string]any{}, "main@sha1:03", "other files")
	w.settle()
	w.Expect(w.modules("infra.a")).To(ConsistOf("03"))
}
