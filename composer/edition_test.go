package composer_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// firstLibrary returns the built-in catalog as a Composition of the first release carries it.
func firstLibrary(t *testing.T) *catalog.Catalog {
	g := NewWithT(t)
	archive, err := txtar.ParseFile("testdata/library-0.txtar")
	g.Expect(err).NotTo(HaveOccurred())
	files := catalog.Files{"c.cue": "package c\nimport \"purlin.dev/std\"\nstd.#Catalog\ntypes: std.types\nworkloads: std.workloads\nenvironments: std.environments\n"}
	for _, f := range archive.Files {
		files["cue.mod/pkg/purlin.dev/std/"+f.Name] = string(f.Data)
	}
	c, err := catalog.Load(files)
	g.Expect(err).NotTo(HaveOccurred())
	return c
}

// putEdition stores the claim as a function would whose latest edition this is.
func (w *world) putEdition(number int, spec string) {
	c := claim.Claim{Name: "shop", Namespace: w.Namespace}
	w.Expect(yaml.Unmarshal([]byte("{"+spec+"}"), &c.Spec)).To(Succeed())
	g, err := expand.Claim(w.catalog, c, "")
	w.Expect(err).NotTo(HaveOccurred())
	for i, n := range g.Nodes {
		g.Nodes[i] = n.At(min(number, n.Edition))
	}
	w.Apply(c, g, nil)
}

func (w *world) applyEdition(number int, spec string) claim.Status {
	w.putEdition(number, spec)
	return w.settle()
}

func drains(deployment resource.Object) bool {
	return deployment.List("spec", "template", "spec", "containers")[0].Get("lifecycle", "preStop") != nil
}

func TestPromise4ANewDefaultComesWithTheNextChangeToThePods(t *testing.T) {
	const before = "app: {image: 'web:1', port: 80, replicas: 2, env: {A: $(infra.assets.name)}}, infra: {assets: {bucket: {}}}"
	cases := map[string]struct {
		old, edit string
		rolls     bool
	}{
		"Nothing":     {"", "", false},
		"Replicas":    {"replicas: 2", "replicas: 3", false},
		"Route":       {"port: 80", "port: 80, routes: {r: {host: a.example}}", false},
		"AddedCanary": {"port: 80", "port: 80, rollout: {canary: [{percent: 50}]}", false},
		"Image":       {"web:1", "web:2", true},
		"Env":         {"A: ", "B: ", true},
	}
	for library, c := range map[string]*catalog.Catalog{"Builtin": newWorld(t).catalog, "FirstLibrary": firstLibrary(t)} {
		for name, tc := range cases {
			t.Run(library+"/"+name, func(t *testing.T) {
				w := newWorld(t)
				w.catalog = c
				w.applyEdition(0, before)
				w.Expect(w.apply(strings.Replace(before, tc.old, tc.edit, 1))).To(beIn(claim.Ready))
				w.Expect(w.restarted()).To(Equal(tc.rolls))
				w.Expect(drains(w.object("app"))).To(Equal(tc.rolls))

				w.apply(before)
				w.Expect(drains(w.object("app"))).To(Equal(tc.rolls), "a revert does not go back to the old defaults")
			})
		}
	}
}

func TestAChangedOutputBringsTheNewDefaults(t *testing.T) {
	w := newWorld(t)
	w.applyEdition(0, hello("web:1", plain))
	w.put("shop", hello("web:1", plain))
	w.Output = func(resource.Object, string, bool) any { return "another" }
	w.Check(w.node("infra.assets").Object.Name)
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(drains(w.object("app"))).To(BeTrue())
}

func TestPromise4AnUpgradeRerunsNoJob(t *testing.T) {
	spec := func(image string) string {
		return "app: {image: " + image + ", env: {P: pa$$word, U: '$(P)@$(infra.db.password)'}}, infra: {" + database + "}," +
			"jobs: {m: {when: BeforeRollout, args: [$(infra.db.host)]}, o: {when: Once}, c: {schedule: '@daily'}}"
	}
	w := newWorld(t)
	w.applyEdition(0, spec("one"))
	w.Expect(w.apply(spec("one"))).To(beIn(claim.Ready))
	w.Expect(w.events).To(BeEmpty())
	w.Expect(asJSON(w.object("jobs.m")["spec"])).To(ContainSubstring(`"pa$$word"`))

	w.Expect(w.apply(spec("two"))).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Created, "Job")).To(Equal([]string{"jobs.m"}))
	for _, id := range []string{"app", "jobs.m", "jobs.c"} {
		w.Expect(asJSON(w.object(id)["spec"])).To(ContainSubstring(`"pa$$$$word"`), id)
	}
}

func TestAnEditIsNotTakenForAnEarlierEdition(t *testing.T) {
	const spec = "app: {image: x, env: {P: '%s'}}, jobs: {m: {when: BeforeRollout}}"
	w := newWorld(t)
	w.apply(fmt.Sprintf(spec, "a$$b"))
	// In edition zero this text is sent as the last one is in the latest.
	w.apply(fmt.Sprintf(spec, "a$$$$b"))
	w.Expect(w.restarted()).To(BeTrue())
	w.Expect(w.did(simulate.Created, "Job")).To(HaveLen(1))
}

func TestPromise4AnUpgradeLeavesAReleaseWhereItIs(t *testing.T) {
	spec := func(image string) string {
		return "app: {image: " + image + ", port: 80, replicas: 2, rollout: {rollback: true, canary: [{percent: 50}]}}"
	}
	bad := func(o resource.Object) bool { return strings.Contains(asJSON(o["spec"]), `"image":"bad"`) }

	t.Run("AtACanary", func(t *testing.T) {
		w := newWorld(t)
		w.applyEdition(0, spec("good"))
		w.putEdition(0, spec("next"))
		w.runWithout("Deployment")
		canary := w.Get("Deployment", "shop-canary")
		w.put("shop", spec("next"))
		w.reconcile()
		w.Expect(w.Get("Deployment", "shop-canary")).To(And(Not(BeNil()), Equal(canary)))
	})
	t.Run("RolledBack", func(t *testing.T) {
		w := newWorld(t)
		w.Fails = bad
		w.applyEdition(0, spec("good"))
		w.applyEdition(0, spec("bad"))
		w.Expect(w.apply(spec("bad")).Node("app")).To(haveReason(claim.Failed, claim.ReasonRolledBack))
		w.Expect(w.events).To(BeEmpty())
	})
	t.Run("RevertedAfterARollback", func(t *testing.T) {
		w := newWorld(t)
		w.Fails = bad
		w.applyEdition(0, spec("good"))
		w.Expect(w.apply(spec("bad")).Node("app")).To(haveReason(claim.Failed, claim.ReasonRolledBack))
		w.Expect(w.apply(spec("good"))).To(beIn(claim.Ready))
		w.Expect(w.restarted()).To(BeFalse())
	})
}

func TestPromise4ASidecarInheritsFromItsNextChange(t *testing.T) {
	const before = "app: {image: 'web:1', env: {A: a}, sidecars: {s: {}}}, jobs: {m: {when: BeforeRollout, initContainers: {i: {}}}}"
	for name, tc := range map[string]struct {
		old, edit string
		inherits  bool
	}{
		"Nothing": {"", "", false},
		"Image":   {"web:1", "web:2", true},
		"Asked":   {"s: {}", "s: {inherit: true}", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.applyEdition(0, before)
			w.Expect(w.apply(strings.Replace(before, tc.old, tc.edit, 1))).To(beIn(claim.Ready))
			w.Expect(len(w.events) > 0).To(Equal(tc.inherits))
			w.Expect(w.object("app").List("spec", "template", "spec", "initContainers")[0]["env"] != nil).To(Equal(tc.inherits))
		})
	}
}
