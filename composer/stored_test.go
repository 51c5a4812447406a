package composer_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

var update = flag.Bool("update", false, "rewrite the latest edition's golden file; after a release, that rolls its users' pods")

// everything uses each template, and each part of the stored format.
const everything = `
	app: {image: web, port: 80, env: {B: $(infra.files.name)}, files: {/etc/a: text}, access: {files: read}, routes: {r: {host: a.example}},
		autoscaling: {max: 3}, resources: {requests: {cpu: 1}}, disruptionBudget: {maxUnavailable: 1}, rollout: {rollback: true, canary: [{percent: 50}]}},
	workers: {w: {inherit: false, image: worker, placement: {strategy: Remote}}},
	jobs: {m: {when: BeforeRollout, inherit: false, image: job}, c: {schedule: '@daily', inherit: false, image: job}},
	manifests: {docs: {sourceRef: {name: docs}}},
	offloading: {},
	infra: {
		files: {bucket: {}, movedFrom: assets, deletionPolicy: Delete, shareWith: [other]},
		q: {queue: {}},
		net: {network: {cidr: 10.0.0.0/16}},
		db: {postgres: {}, inputs: {subnetIds: $(infra.net.subnetIds)}}}`

// TestWhatIsStoredStaysTheSame pins names, revisions, records, intents and
// status, in each edition of the defaults. If any of them changes, an upgrade
// changes objects in every cluster. stored.yaml is what the first release stored.
func TestWhatIsStoredStaysTheSame(t *testing.T) {
	for number := range edition.Latest + 1 {
		t.Run(fmt.Sprint("Edition", number), func(t *testing.T) {
			w := newWorld(t)
			current := w.catalog
			w.catalog = firstLibrary(t)
			w.AddPeer("peer", "AllowList")
			w.Expect(w.applyEdition(number, everything)).To(beIn(claim.Ready))
			golden := filepath.Join("testdata", strings.Replace(fmt.Sprintf("stored-%d.yaml", number), "-0", "", 1))
			if *update && number == edition.Latest {
				w.Expect(os.WriteFile(golden, []byte(strings.Join(w.stored(), "\n")), 0o644)).To(Succeed())
			}
			text, err := os.ReadFile(golden)
			w.Expect(err).NotTo(HaveOccurred())
			want := strings.Split(string(text), "\n")
			w.Expect(w.stored()).To(Equal(want))

			w.Expect(w.apply(everything)).To(beIn(claim.Ready))
			w.Expect(w.events).To(BeEmpty())
			w.Expect(w.stored()).To(Equal(want))

			// Today's library asks more of runners, modules and Flux. It must change nothing else, and need no approval.
			w.catalog = current
			w.Expect(w.apply(everything)).To(beIn(claim.Ready))
			for _, e := range w.events {
				if e.Node() != "" && e.Object.Ref().Kind != "Usage" {
					w.Expect(e.Node()).To(Or(HavePrefix("infra."), Equal("identity"), HavePrefix("manifests.")), "%v %s", e.Action, e.Object.Ref())
				}
			}
			w.Expect(w.did(simulate.Created, "Terraform")).To(BeEmpty())
			w.Expect(w.did(simulate.Deleted, "Terraform")).To(BeEmpty())
		})
	}
}

// stored returns the lines of a golden file. It leaves out the notes that a run has succeeded, which are added to what was stored.
func (w *world) stored() []string {
	rsp := w.reconcile().Response

	stored := map[string]any{}
	for key, o := range rsp.Desired {
		if strings.HasSuffix(key, "-succeeded") {
			continue
		}
		stored[key] = o.Get("metadata", "annotations")
		if o.Ref().Kind == "Usage" {
			stored[key] = o["spec"]
		}
	}
	for i := range rsp.Status.Nodes {
		rsp.Status.Nodes[i].Passed = "" // It depends on the simulated UIDs.
	}
	rsp.Status.ObservedGeneration = 0
	stored["status"] = rsp.Status
	got, err := yaml.Marshal(stored)
	w.Expect(err).NotTo(HaveOccurred())
	return strings.Split(strings.ReplaceAll(string(got), `,"succeeded":true`, ""), "\n")
}

func TestAReceiptStaysTheSame(t *testing.T) {
	w := newWorld(t)
	w.catalog = firstLibrary(t)
	w.apply("jobs: {m: {when: Once, image: job}}")
	job := w.object("jobs.m")
	run := strings.TrimPrefix(job.Ref().Name, "shop-m-")
	w.Expect(job.Annotation(recordKey)).To(HaveSuffix(`,"succeeded":true}`))
	w.Expect(w.Get("ConfigMap", job.Ref().Name+"-succeeded").Annotation(recordKey)).To(Equal(
		`{"v":1,"node":"jobs.m","key":"purlin/receipt","revision":"` + run + `","serial":1,"run":"` + run + `","edition":1}`))
}

// The digests that depend on UIDs are pinned too: a new formula would cost every claim its last healthy release, or roll its pods.
func TestKeyedDigestsStayTheSame(t *testing.T) {
	w := newWorld(t)
	w.catalog = firstLibrary(t)
	w.Output = func(o resource.Object, name string, _ bool) any { return "simulated-" + o.Ref().Name + "-" + name }
	w.put("shop", "app: {image: x, env: {P: $(infra.db.password)}}, infra: {db: {postgres: {subnetIds: [a]}}}")
	for range 2 { // To plan, and to apply.
		w.reconcile()
		for w.Tick(nil) {
		}
	}
	w.Put(simulate.With(w.object("infra.db"), "terraform-uid", "metadata", "uid"))
	w.Put(simulate.With(w.Get("Secret", w.node("infra.db").Object.Name+"-outputs"), "secret-uid", "metadata", "uid"))
	rsp := w.reconcile().Response
	w.Expect(rsp.Status.Node("infra.db").Passed).To(Equal("fa80acf00a"))
	w.Expect(rsp.Desired).To(HaveKey("purlin/Secret/shop-env-93778eeb61"))
}

const (
	recordKey = claim.Group + "/record"
	intentKey = claim.Group + "/intent"
)

// FuzzStoredIntent holds a Deployment whose annotations may be anything. It
// must be sent, and as itself.
func FuzzStoredIntent(f *testing.F) {
	const record = `{"v":1,"node":"app","key":"deployment0","role":"Main","revision":"x","serial":1}`
	f.Add("", "")
	f.Add(`{"v":2,"node":"app"}`, "{")
	f.Add(record, `{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"name":"shop"}}`)
	f.Add(record, `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"other"}}`)
	f.Add(record, `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"shop","namespace":"other"}}`)
	f.Add(`{"v":1,"node":"app","serial":9,"stage":7,"needs":["app","x"],"good":"g","data":{"approval":{}},"failure":{}}`, "null")
	f.Add(`{"v":1,"node":"app","role":"Main","serial":-1,"stage":-3,"naming":"Run"}`, "[]")
	f.Fuzz(func(t *testing.T, record, intent string) {
		w := newWorld(t)
		w.apply(hello("web:1", plain))
		live := w.object("app")
		w.Put(simulate.With(live, map[string]any{recordKey: record, intentKey: intent}, "metadata", "annotations"))
		req := w.reconcileRequest()
		req.Graph = nil
		held := composer.Advance(req).Desired["purlin/Deployment.apps/shop"]
		w.Expect(held.Ref()).To(Equal(live.Ref()))
		w.Expect(held.Get("metadata", "namespace")).To(BeNil())
		if !strings.Contains(intent, "Deployment") {
			w.Expect(held.Get("spec", "template")).To(Equal(live.Get("spec", "template")))
		}
		w.Expect(composer.Advance(w.reconcileRequest()).Status.Phase).NotTo(BeEmpty())
	})
}

// reconcileRequest returns what the next reconcile would send the composer, and changes nothing.
func (w *world) reconcileRequest() composer.Request {
	r, _ := w.Reconcile("shop", simulate.Faults{Cut: func([]string) []string { return nil }})
	return r.Request
}

func TestDamagedAnnotationsAreFixed(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	for _, o := range w.List("") {
		if o.Annotation(recordKey) != "" {
			w.Put(simulate.With(o, map[string]any{recordKey: `{"v":99}`}, "metadata", "annotations"))
		}
	}
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.restarted()).To(BeFalse())
	w.Expect(w.did(simulate.Deleted, "Terraform")).To(BeEmpty())
}
