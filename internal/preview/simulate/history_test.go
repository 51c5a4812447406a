package simulate_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

var (
	histories = flag.Int("histories", 300, "how many random histories to run")
	firstSeed = flag.Int("seed", 1, "the seed of the first history")
)

const (
	namespace = "ns"
	claimName = "shop"
)

// TestRandomHistories edits a random claim in mid-rollout, under random faults,
// and checks the promises after every step. Once the faults stop, and its owner
// does what its status says, the claim must become Ready, stay quiet, and tear down.
func TestRandomHistories(t *testing.T) {
	g := NewWithT(t)
	cat, err := catalog.Load(catalog.Files{"c.cue": everyKind})
	g.Expect(err).NotTo(HaveOccurred())
	const shards = 4
	for shard := range shards {
		t.Run(strconv.Itoa(shard), func(t *testing.T) {
			t.Parallel()
			var failures []string
			for seed := *firstSeed + shard; seed < *firstSeed+*histories && len(failures) < 10; seed += shards {
				h := newHistory(cat, seed)
				if err := h.run(); err != nil {
					failures = append(failures, fmt.Sprintf("-seed %d -histories 1: %.200v", seed, err))
					if *histories == 1 {
						t.Log(strings.Join(h.trace, "\n"), "\n", err)
					}
				}
			}
			NewWithT(t).Expect(strings.Join(failures, "\n")).To(BeEmpty())
		})
	}
}

// A history is one random life of a claim.
type history struct {
	*simulate.Cluster
	*oracle
	rand    *rand.Rand
	catalog *catalog.Catalog

	model model
	past  []model
	graph *graph.Graph
	// graphs holds those of all valid claims so far, by name and spec.
	graphs map[string]*graph.Graph
	// released holds each entry as it was when one of its objects was last sent, by that object's name and by its node's id.
	released map[string]entry

	failing map[string]bool
	// silent holds the nodes whose controllers write nothing, so that their status is absent or stale.
	silent    map[string]bool
	rotations int
	unnoticed bool
	// stale says whether this history has stale reads.
	stale bool
	// moved says whether the last tick or reconcile changed anything.
	moved bool
	trace []string
}

func newHistory(cat *catalog.Catalog, seed int) *history {
	h := &history{Cluster: simulate.New(namespace), rand: rand.New(rand.NewPCG(uint64(seed), 0)), catalog: cat, released: map[string]entry{}, failing: map[string]bool{}}
	h.stale, h.graphs = h.rand.IntN(2) == 0, map[string]*graph.Graph{}
	h.oracle = newOracle(h.Cluster, h.stale)
	h.Fails = func(o resource.Object) bool { return h.failing[o.Label(claim.LabelNode)] }
	h.Replaces = replaces
	h.Output, h.Controllers, h.silent = h.output, h.operators(), map[string]bool{}
	h.AddPeer("peer", pick(h.rand, []string{"AllowList", "AllowList", "AllowList", "DenyList"}))
	h.rotateGiven()
	return h
}

// replaces takes another module, another address range or a source with one more ! to replace a resource.
func replaces(applied, planned simulate.Module) bool {
	return applied.Object.Text("spec", "path") != planned.Object.Text("spec", "path") ||
		variable(applied.Object, "cidr") != variable(planned.Object, "cidr") ||
		strings.Count(applied.Source, "!") != strings.Count(planned.Source, "!")
}

// output names the object that it came from, and changes when its variables do.
func (h *history) output(o resource.Object, name string, sensitive bool) any {
	value := fmt.Sprintf("%s%s/%d", outputMark, o.Ref().Name, crc32.ChecksumIEEE(fmt.Append(nil, o.Get("spec", "vars")))%100)
	switch {
	case sensitive:
		return fmt.Sprintf("%s%d%s", passwordMark, h.rotations, value)
	case name == "subnet_ids":
		return []any{value}
	}
	return value
}

func (h *history) note(format string, args ...any) {
	h.trace = append(h.trace, fmt.Sprintf(format, args...))
}

func (h *history) run() error {
	m := newModel(h.rand)
	if m.guest {
		h.AddPeer("peer", "AllowList")
		h.Put(resource.Object{"apiVersion": "offloading.liqo.io/v1beta1", "kind": "NamespaceOffloading", "metadata": object{"name": "offloading"}})
	}
	if err := cmp.Or(h.editOwner(), h.apply(m)); err != nil {
		return err
	}
	if h.rand.IntN(3) > 0 {
		if err := h.settle(); err != nil {
			return err
		}
	}
	for range 10 + h.rand.IntN(30) {
		if err := h.step(); err != nil {
			return err
		}
	}
	clear(h.failing)
	clear(h.silent)
	if h.rand.IntN(5) > 0 { // A teardown needs no more of the source than it has.
		h.SourceDeleted, h.SourceUnreachable = false, false
		if err := h.recover(); err != nil {
			return err
		}
		if err := h.staysQuiet(); err != nil {
			return err
		}
	}
	return h.tearDown()
}

func (h *history) apply(m model) error {
	var err error
	h.past, h.model = append(h.past, m), m
	if h.graph, err = h.expand(m.claim()); (err != nil) != m.bad {
		return fmt.Errorf("the model's claim is bad: %v, and expanding it gives: %w", m.bad, err)
	}
	h.note("claim %+v", m)
	h.Apply(m.claim(), h.graph, err)
	return nil
}

// expand returns the graph that a claim had before, as the function's cache would, or else makes it.
func (h *history) expand(c claim.Claim) (*graph.Graph, error) {
	key := c.Name + plain.Encode(c.Spec)
	if g := h.graphs[key]; g != nil {
		return g, nil
	}
	g, err := expand.Claim(h.catalog, c, "")
	if err == nil {
		h.graphs[key] = g
	}
	return g, err
}

func (h *history) step() error {
	h.Now = h.Now.Add(time.Second)
	switch n := h.rand.IntN(100); {
	case n < 2:
		return h.editOwner()
	case n < 6:
		return h.reconcileOwner()
	case n < 36:
		return h.reconcile(h.faults())
	case n < 66:
		h.note("tick")
		return h.tick(func(resource.Object) bool { return h.rand.IntN(4) > 0 })
	case n < 79:
		m, name := h.model.edit(h.rand)
		h.note("edit: %s", name)
		return h.apply(m)
	case n < 81:
		return h.apply(pick(h.rand, h.past))
	case n < 84:
		return h.settle()
	case n < 88:
		h.approveAll(true)
	default:
		h.mishap()
	}
	return nil
}

func (h *history) faults() simulate.Faults {
	var f simulate.Faults
	sometimes := func(resource.Object) bool { return h.rand.IntN(3) == 0 }
	f.Unseeded = h.rand.IntN(2) == 0
	switch h.rand.IntN(8) {
	case 0:
		f.Cut = func(keys []string) []string { return some(h.rand, keys) }
	case 1:
		f.Refuses = func(o resource.Object) bool { return o.Ref().Kind == "Deployment" && sometimes(o) }
	case 2, 3:
		if h.stale {
			f.Stale = sometimes
		}
	}
	return f
}

// mishap is anything that happens to a claim besides an edit.
func (h *history) mishap() {
	node, terraform := "app", ""
	if nodes := h.Status(claimName).Nodes; len(nodes) > 0 {
		node = pick(h.rand, nodes).ID
	}
	if all := h.List("Terraform"); len(all) > 0 {
		terraform = pick(h.rand, all).Ref().Name
	}
	mishaps := []struct {
		name string
		do   func()
	}{
		{"failure", func() { h.failing[node] = !h.failing[node] }},
		{"failure of the app", func() { h.failing["app"] = !h.failing["app"] }},
		{"failure of verification", func() {
			for _, id := range []string{fmt.Sprint("jobs.j", verification), fmt.Sprint("jobs.k", verification)} {
				h.failing[id] = !h.failing[id]
			}
		}},
		{"silence", func() { h.silent[node] = !h.silent[node] }},
		{"failure of the owner", func() { h.failing[ownerNode] = !h.failing[ownerNode] }},
		{"periodic check", func() { h.Check(terraform) }},
		{"drift", func() { h.Drift(terraform); h.Check(terraform); h.unnoticed = true }},
		{"drift that forces a replacement", func() { h.DriftToReplace(terraform); h.Check(terraform); h.unnoticed = true }},
		{"resource deleted by hand", func() { h.LoseResource(terraform); h.Check(terraform); h.unnoticed = true }},
		{"drift after an approval", func() { h.approveAll(true); h.DriftToReplace(terraform); h.unnoticed = true }},
		{"run by hand", func() { h.WriteState(terraform) }},
		{"new source that forces a replacement", func() { h.Source += "!" }},
		{"rotation", func() { h.rotations++; h.Check(terraform); h.unnoticed = true }},
		{"rotation of the app's own Secret", h.rotateGiven},
		{"new source", func() { h.Source += "x" }},
		{"finished Jobs deleted by hand", h.deleteFinishedJobs},
		{"source deleted, or back", func() { h.SourceDeleted = !h.SourceDeleted }},
		{"source unreachable, or back", func() { h.SourceUnreachable = !h.SourceUnreachable }},
		{"lost status", func() { h.LoseStatus(claimName) }},
		{"retry", func() { h.retry(node) }},
		{"withdrawal", func() { h.Annotate(claimName, claim.AnnotationApprove, "") }},
		{"override", func() {
			h.Annotate(claimName, claim.AnnotationOverride, node+"="+h.Now.Add(10*time.Second).Format(time.RFC3339))
		}},
		{"two hours", func() { h.Now = h.Now.Add(2 * time.Hour) }},
		{"a stranger takes the worker's name", h.plantStranger},
	}
	m := pick(h.rand, mishaps)
	h.note("%s (%s, %s)", m.name, node, terraform)
	m.do()
}

// deleteFinishedJobs is a clean-up tool. It comes too late to take a Job that the composer has not seen succeed.
func (h *history) deleteFinishedJobs() {
	for _, job := range h.List("Job") {
		if h.Get("ConfigMap", job.Ref().Name+receiptSuffix) != nil {
			h.cleanedUp = append(h.cleanedUp, job)
			h.Delete("Job", job.Ref().Name)
		}
	}
}

const strangerName = claimName + "-w"

func (h *history) plantStranger() {
	if h.Get("Deployment", strangerName) == nil {
		h.Put(resource.Object{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": object{"name": strangerName}})
	}
}

func (h *history) retry(nodes ...string) {
	var entries []string
	for _, node := range nodes {
		entries = append(entries, node+"="+strconv.Itoa(len(h.trace)))
		h.retried(node)
	}
	h.Annotate(claimName, claim.AnnotationRetry, strings.Join(entries, ","))
}

// approveAll approves what the status shows. Tokens are never taken back, as people forget to.
func (h *history) approveAll(failingToo bool) (approved bool) {
	tokens := h.Get(claim.Kind, claimName).Annotation(claim.AnnotationApprove)
	for _, n := range h.Status(claimName).Nodes {
		if !strings.Contains(tokens, n.Approval) && (failingToo || !h.failing[n.ID]) {
			tokens, approved = tokens+","+n.Approval, true
			h.note("approve %s", n.Message)
			h.approved(n)
		}
	}
	if approved {
		h.Annotate(claimName, claim.AnnotationApprove, tokens)
	}
	return approved
}

func (h *history) tick(only func(resource.Object) bool) error {
	start := len(h.Log)
	h.moved = h.Tick(func(o resource.Object) bool { return !h.silent[o.Label(claim.LabelNode)] && (only == nil || only(o)) })
	h.noteEvents(start)
	return h.afterTick(h.Log[start:])
}

func (h *history) reconcile(f simulate.Faults) error {
	start := len(h.Log)
	h.beforeReconcile()
	r, err := h.Reconcile(claimName, f)
	h.moved = r.Wrote || !r.Complete
	h.note("reconcile (stale %v, complete %v): %s: %s", f.Stale != nil, r.Complete, r.Response.Status.Phase, r.Response.Status.Message)
	h.noteEvents(start)
	if err != nil {
		return err
	}
	for _, e := range h.Log[start:] {
		if i := slices.IndexFunc(h.model.infra, func(en entry) bool { return "infra."+en.key == graph.EntryOf(e.Node()) }); i >= 0 && e.Substantial() && e.Action != simulate.Deleted && e.Action != simulate.Gone {
			h.released[e.Object.Ref().Name], h.released[e.Node()] = h.model.infra[i], h.model.infra[i]
		}
	}
	return h.afterReconcile(r, h.Log[start:], h.rand.IntN(10) == 0)
}

func (h *history) noteEvents(start int) {
	for _, e := range h.Log[start:] {
		h.trace = append(h.trace, "    "+string(e.Action)+" "+e.Object.Ref().String())
	}
}

// settle runs with no faults until nothing moves.
func (h *history) settle() error {
	for range 200 {
		moved := false
		for h.moved = true; h.moved; moved = moved || h.moved {
			if err := h.tick(nil); err != nil {
				return err
			}
		}
		if err := h.reconcileOwner(); err != nil {
			return err
		}
		moved = moved || h.moved
		if err := h.reconcile(simulate.Faults{}); err != nil {
			return err
		}
		if !moved && !h.moved && !h.approveAll(false) {
			return nil
		}
	}
	return errors.New("it does not settle")
}
