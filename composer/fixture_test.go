package composer_test

import (
	"encoding/json"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/composertest"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// A world is a claim named shop in a simulated namespace.
type world struct {
	*WithT
	*simulate.Cluster
	catalog *catalog.Catalog
	failing []string
	// events holds what the last call to settle did.
	events []simulate.Event
}

func newWorld(t testing.TB) *world {
	w := &world{WithT: NewWithT(t), Cluster: simulate.New("ns")}
	var err error
	w.catalog, err = catalog.Builtin()
	w.Expect(err).NotTo(HaveOccurred())
	w.Advance = composertest.AdvanceLazily
	w.Fails = func(o resource.Object) bool { return slices.Contains(w.failing, o.Label(claim.LabelNode)) }
	return w
}

// use switches to a catalog that has all of the library, and this CUE.
func (w *world) use(text string) {
	var err error
	w.catalog, err = catalog.Load(catalog.Files{"c.cue": "package c\nimport \"purlin.dev/std\"\nstd.#Catalog\ntypes: std.types\nworkloads: std.workloads\n" + text})
	w.Expect(err).NotTo(HaveOccurred())
}

// put stores a claim whose spec is in YAML's flow style, without the outer braces.
func (w *world) put(name, spec string) {
	c := claim.Claim{Name: name, Namespace: w.Namespace}
	w.Expect(yaml.Unmarshal([]byte("{"+spec+"}"), &c.Spec)).To(Succeed())
	g, err := expand.Claim(w.catalog, c, "")
	w.Apply(c, g, err)
}

func (w *world) apply(spec string) claim.Status {
	w.put("shop", spec)
	return w.settle()
}

func (w *world) settle() claim.Status {
	start := len(w.Log)
	_, err := w.Settle("shop", false)
	w.Expect(err).NotTo(HaveOccurred())
	w.events = w.Log[start:]
	w.expectWakesInTime()
	return w.Status("shop")
}

// runWithout gives the cluster time to settle, while the objects of one kind stand still.
func (w *world) runWithout(kind string) claim.Status {
	start := len(w.Log)
	for range 30 {
		w.reconcile()
		w.Tick(func(o resource.Object) bool { return o.Ref().Kind != kind })
	}
	w.events = w.Log[start:]
	return w.Status("shop")
}

func (w *world) setStatus(o resource.Object, status map[string]any) {
	w.Put(simulate.With(w.Get(o.Ref().Kind, o.Ref().Name), status, "status"))
}

func (w *world) reconcile() simulate.Reconciliation { return w.reconcileClaim("shop") }

// reconcileClaim makes one pass, and a second if the first has sent a module's source, which is then fetched.
func (w *world) reconcileClaim(name string) simulate.Reconciliation {
	r, err := w.Reconcile(name, simulate.Faults{})
	if err == nil && w.Tick(func(o resource.Object) bool { return simulate.IsPin(o) && o.Get("status") == nil }) {
		r, err = w.Reconcile(name, simulate.Faults{})
	}
	w.Expect(err).NotTo(HaveOccurred())
	return r
}

func (w *world) node(id string) claim.NodeStatus { return w.Status("shop").Node(id) }

func (w *world) object(id string) resource.Object {
	r := w.node(id).Object
	return w.Get(r.Kind, r.Name)
}

// env returns the value that the app's pods get for a variable, from its Secret.
func (w *world) env(name string) string {
	for _, e := range w.object("app").List("spec", "template", "spec", "containers")[0].List("env") {
		if from := e.Map("valueFrom", "secretKeyRef"); e.Text("name") == name {
			value, _ := w.Get("Secret", from.Text("name")).SecretValue(from.Text("key"))
			return value
		}
	}
	return ""
}

func (w *world) approve(id string) claim.Status {
	w.Expect(w.node(id).Approval).NotTo(BeEmpty())
	w.Annotate("shop", claim.AnnotationApprove, w.node(id).Approval)
	return w.settle()
}

// did lists the nodes to whose objects of a kind the last settle did something.
func (w *world) did(action simulate.Action, kind string) []string {
	var nodes []string
	for _, e := range w.events {
		if e.Action == action && e.Object.Ref().Kind == kind && e.Substantial() {
			nodes = append(nodes, e.Node())
		}
	}
	return nodes
}

func (w *world) restarted() bool { return slices.ContainsFunc(w.events, simulate.Event.Restarts) }

func asJSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func beIn(phase claim.Phase) OmegaMatcher { return HaveField("Phase", phase) }

func haveReason(phase claim.Phase, reason string) OmegaMatcher {
	return And(beIn(phase), HaveField("Reason", reason))
}

func say(text string) OmegaMatcher { return HaveField("Message", ContainSubstring(text)) }

func hello(image, bucket string) string {
	return "app: {image: '" + image + "', port: 80, env: {B: $(infra.assets.name)}}, infra: {assets: {" + bucket + "}}"
}

const (
	plain     = "bucket: {}"
	versioned = "bucket: {versioning: true}"
	database  = "db: {postgres: {subnetIds: [a, b]}}"
)
