package sandbox

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/graph"
)

const (
	good     = `{app: {image: "a:1"}, infra: {b: {bucket: {}}}}`
	spinning = `infra: {s: {spin: {"n": 2000}}}`
)

var (
	builtin = Catalog{}
	brief   = Limits{CPU: 2 * time.Second, Memory: DefaultLimits.Memory}
)

func newPool(t *testing.T, limits Limits) (*WithT, *Pool) {
	p := NewPool(slog.New(slog.DiscardHandler), limits)
	t.Cleanup(p.Close)
	return NewWithT(t), p
}

// unruly returns the catalog of that name, with one more file if text is not empty.
func unruly(g *WithT, text string) Catalog {
	files, err := catalog.ReadFiles(os.DirFS("../testdata/unruly"))
	g.Expect(err).NotTo(HaveOccurred())
	if text != "" {
		files = maps.Clone(files)
		files["more.cue"] = "package catalog\n" + text
	}
	return Catalog{ID: "unruly" + text, Files: files}
}

func claimIn(namespace, spec string) claim.Claim {
	c := claim.Claim{Name: "c", Namespace: namespace}
	if err := yaml.Unmarshal([]byte(spec), &c.Spec); err != nil {
		panic(err)
	}
	return c
}

func TestAnInvalidClaimKeepsItsFloor(t *testing.T) {
	g, p := newPool(t, DefaultLimits)
	c := Catalog{ID: "floor", Files: catalog.Files{"c.cue": `package c
import "purlin.dev/std"
std.#Catalog
types: bucket: std.types.bucket
environments: e: {namespaces: ["*"], floor: deletionPolicy: "Retain"}`}}
	_, err := p.Expand(c, claimIn("ns", "infra: {b: {bucket: {}, deletionPolicy: Delete}}"), "")
	g.Expect(err).To(MatchError(ContainSubstring("must be Retain")))
	g.Expect(graph.FloorOf(nil, err).Retain).To(BeTrue())
}

func TestChildGivesTheSameGraph(t *testing.T) {
	g, p := newPool(t, DefaultLimits)
	local, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	paths, _ := filepath.Glob("../../examples/*/claim.yaml")
	g.Expect(paths).NotTo(BeEmpty())
	for _, path := range paths {
		text, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		var o map[string]any
		g.Expect(yaml.Unmarshal(text, &o)).To(Succeed())
		want, wantErr := expand.Claim(local, claim.FromObject(o), "")
		got, err := p.Expand(builtin, claim.FromObject(o), "")
		g.Expect(fmt.Sprint(err)).To(Equal(fmt.Sprint(wantErr)), path)
		wantText, _ := json.Marshal(want)
		g.Expect(json.Marshal(got)).To(Equal(wantText), path)
	}
	g.Expect(p.Starts()).To(BeEquivalentTo(1))
}

func TestClaimThatRunsAwayIsStopped(t *testing.T) {
	small := Limits{CPU: DefaultLimits.CPU, Memory: 96 << 20}
	for name, c := range map[string]struct {
		limits     Limits
		spec, want string
	}{
		"in time":           {brief, spinning, "it takes more than the limit of 2s of CPU time"},
		"in memory":         {small, `infra: {h: {hog: {"n": 110}}}`, "it takes more than the limit of 96 MiB of memory"},
		"in one allocation": {small, `infra: {h: {hog: {"n": 2000}}}`, "it takes more than the limit of 96 MiB of memory"},
	} {
		t.Run(name, func(t *testing.T) {
			g, p := newPool(t, c.limits)
			_, err := p.Expand(unruly(g, ""), claimIn("a", c.spec), "")
			g.Expect(err).To(MatchError("the catalog cannot expand this claim: " + c.want))
			g.Expect(p.Expand(unruly(g, ""), claimIn("a", good), "")).NotTo(BeNil())
		})
	}
}

func TestRunawayHoldsUpNoOthers(t *testing.T) {
	g, p := newPool(t, Limits{CPU: time.Hour, Memory: 8 << 30})
	shared := unruly(g, "")
	var wg sync.WaitGroup
	var ended atomic.Int32
	for range 2 * busyInAll {
		wg.Go(func() {
			_, _ = p.Expand(shared, claimIn("greedy", spinning), "")
			ended.Add(1)
		})
	}
	g.Eventually(p.Starts, time.Minute).Should(BeEquivalentTo(1))
	g.Expect(p.Expand(builtin, claimIn("greedy", good), "")).NotTo(BeNil(), "under another catalog")
	g.Expect(p.Expand(shared, claimIn("modest", good), "")).NotTo(BeNil(), "in another namespace")
	g.Expect(ended.Load()).To(BeZero())
	p.Close()
	wg.Wait()
}

func TestCatalogThatRunsAwayIsTriedOnceInAWhile(t *testing.T) {
	g, p := newPool(t, brief)
	endless := unruly(g, `_endless: (types.spin & {#params: n: 2000}).vars.found[0] + 1`+"\ntypes: bucket: vars: x: _endless")
	errs := make([]error, 5)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { _, errs[i] = p.Expand(endless, claimIn(fmt.Sprint("team-", i), good), "") })
	}
	wg.Wait()
	g.Expect(errs).To(HaveEach(MatchError("cannot load catalog: it takes more than the limit of 2s of CPU time")))
	g.Expect(p.Starts()).To(BeEquivalentTo(1))

	p.now, p.limits.CPU = func() time.Time { return time.Now().Add(RetryAfter) }, 100*time.Millisecond
	g.Expect(p.Expand(endless, claimIn("a", good), "")).Error().To(HaveOccurred())
	g.Expect(p.Starts()).To(BeEquivalentTo(2))
}

func TestKilledChildIsNobodysFault(t *testing.T) {
	g, p := newPool(t, DefaultLimits)
	g.Expect(p.Expand(builtin, claimIn("a", good), "")).NotTo(BeNil())
	p.idle[0].kill()
	g.Expect(p.Expand(builtin, claimIn("a", good), "")).NotTo(BeNil())
	g.Expect(p.Starts()).To(BeEquivalentTo(2))

	child := p.idle[0].cmd
	p.Close()
	g.Expect(child.ProcessState).NotTo(BeNil(), "Close waits for its children")
	g.Expect(p.Expand(builtin, claimIn("a", good), "")).Error().To(MatchError(ErrUnavailable))
}

func TestGrownChildIsReplaced(t *testing.T) {
	g, p := newPool(t, DefaultLimits)
	const size = 90 << 10
	for i := 0; p.Starts() < 2; i++ {
		g.Expect(i).To(BeNumerically("<", 3*maxGrowth/size), "claims before it is replaced")
		c := claimIn("a", good)
		c.Spec["app"].(map[string]any)["env"] = map[string]any{"A": fmt.Sprint(i, strings.Repeat("x", size))}
		g.Expect(p.Expand(builtin, c, "")).NotTo(BeNil())
	}
}

func TestIdleChildrenAreBounded(t *testing.T) {
	g, p := newPool(t, DefaultLimits)
	for i := range maxIdle + 1 {
		g.Expect(p.Expand(Catalog{ID: fmt.Sprint(i)}, claimIn("a", good), "")).NotTo(BeNil())
	}
	g.Expect(p.idle).To(HaveLen(maxIdle))
	g.Expect(p.namespaces.queues).To(BeEmpty())
}

func TestChildEndsWithItsParent(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stdin = []string{childEnv + "=1"}, strings.NewReader(`{"Builtin": true, "Limits": {"CPU": 10000000000, "Memory": 536870912}}`)
	NewWithT(t).Expect(cmd.Output()).To(BeEquivalentTo("{}\n"))
}

func TestCrashIsTheClaimsFault(t *testing.T) {
	for log, want := range map[string]string{
		"panic: string\ngoroutine 1":                            "it crashes the evaluator; the function's log has the stack",
		"runtime: goroutine stack\nfatal error: stack overflow": "it recurses too deeply",
	} {
		p := &process{cmd: &exec.Cmd{}, stderr: head{[]byte(log)}}
		NewWithT(t).Expect(p.cause(nil)).To(And(BeAssignableToTypeOf(&LimitError{}), MatchError(want)))
	}
}
