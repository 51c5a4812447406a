package composer_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// The objects of two identities: one for each grant, and one for each workload that lists its grants.
const (
	objectPerGrant = `for id, g in #params.grants {(id): {role: "Main", manifest: {metadata: name: "\(#node.name)-\(id)", spec: g}}}`
	objectPerRole  = `for key, r in #params.roles {(key): {role: "Main", manifest: {metadata: name: "\(#node.name)-\(key)", spec: r}}}`
)

func newIdentityWorld(t *testing.T, objects, more string) *world {
	w := newWorld(t)
	w.use(`environments: std.environments
		workloads: identity: {
			#params: _, #node: _
			kinds: [{apiVersion: "v1", kind: "ConfigMap"}]
			objects: [string]: manifest: {apiVersion: "v1", kind: "ConfigMap"}
			objects: {` + objects + `}
		}
		` + more)
	return w
}

func (w *world) grants() string {
	var specs []any
	for _, o := range w.List("ConfigMap") {
		if o.Label(claim.LabelNode) == "identity" {
			specs = append(specs, o["spec"])
		}
	}
	return asJSON(specs)
}

func TestAGrantInAnObjectOutlivesThePodsThatHaveIt(t *testing.T) {
	const worker = ", workers: {old: {}}"
	cases := map[string]struct{ to, failing, kept, added string }{
		"HeldApp":       {granting("next", "b: read", worker), "jobs.m", "shop-a-", "shop-b-"},
		"RolledBackApp": {granting("next", "b: read", worker), "app", "shop-a-", "shop-b-"},
		"RemovedWorker": {granting("next", "a: read", ""), "jobs.m", "shop-old", "shop-a-"},
		"RenamedWorker": {granting("first", "a: read", ", workers: {new: {}}"), "workers.new", "shop-old", "shop-new"},
	}
	for shape, objects := range map[string]string{"PerGrant": objectPerGrant, "PerRole": objectPerRole} {
		for name, tc := range cases {
			t.Run(shape+"/"+name, func(t *testing.T) {
				w := newIdentityWorld(t, objects, "")
				w.Expect(w.apply(granting("first", "a: read", worker))).To(beIn(claim.Ready))
				w.failing = []string{tc.failing}
				w.Expect(w.apply(tc.to)).To(beIn(claim.Failed))
				w.LoseStatus("shop")
				w.settle()
				w.Expect(w.grants()).To(And(ContainSubstring(tc.kept), ContainSubstring(tc.added)))

				w.failing = nil
				w.Annotate("shop", claim.AnnotationRetry, tc.failing+"=1")
				w.Expect(w.settle()).To(beIn(claim.Ready))
				w.Expect(w.grants()).To(And(Not(ContainSubstring(tc.kept)), ContainSubstring(tc.added)))
				w.settle()
				w.Expect(w.events).To(BeEmpty())
			})
		}
	}
}

func TestTheLastGrantInAnObjectGoesAfterItsPods(t *testing.T) {
	w := newIdentityWorld(t, objectPerGrant, "")
	w.apply(granting("first", "a: read", ""))
	w.failing = []string{"app"}
	w.apply(granting("next", "", ""))
	w.Expect(w.grants()).To(ContainSubstring("shop-a-"))

	w.failing = nil
	w.Annotate("shop", claim.AnnotationRetry, "app=1")
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.grants()).To(Equal("null"))
}

func TestTakingAGrantFromAnObjectNeedsItsOwnApproval(t *testing.T) {
	w := newIdentityWorld(t, objectPerGrant, `environments: default: floor: approval: "Manual"`)
	approveAll := func() {
		for range 10 {
			nodes := w.Status("shop").Nodes
			if i := slices.IndexFunc(nodes, func(n claim.NodeStatus) bool { return n.Approval != "" }); i >= 0 {
				w.approve(nodes[i].ID)
			}
		}
	}
	w.apply(granting("x", "a: read, b: read", ""))
	approveAll()
	w.Expect(w.Status("shop")).To(beIn(claim.Ready))

	w.Expect(w.apply(granting("x", "b: read", "")).Node("identity")).To(beIn(claim.AwaitingApproval))
	w.Expect(w.grants()).To(ContainSubstring("shop-a-"))
	w.Expect(w.approve("identity")).To(beIn(claim.Ready))
	w.Expect(w.grants()).NotTo(ContainSubstring("shop-a-"))
}

func TestAnIdentityThatBecomesNothingStaysUntilThePodsHaveRolled(t *testing.T) {
	w := newWorld(t)
	const spec = "app: {image: x, access: {a: read}}, infra: {a: {bucket: {}}}"
	w.apply(spec)
	w.use(`environments: std.environments, workloads: identity: objects: {}`)
	w.failing = []string{"app"}
	w.Expect(w.apply(spec).Node("identity")).To(haveReason(claim.Removing, claim.ReasonStillNeeded))

	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Destroyed, "Terraform")).To(ConsistOf("identity"))
}

func TestAServiceAccountFollowsAnOutputOfObjects(t *testing.T) {
	const spec = "app: {image: x, access: {a: read}}, infra: {a: {bucket: {}}}"
	identity := func(name string) (objects, more string) {
		return `account: {role: "Main", manifest: metadata: name: "` + name + `"}`,
			`workloads: identity: {outputs: id: from: {object: "account", expr: "self.metadata.name"}, accounts: app: annotations: a: "$(self.id)"}`
	}
	objects, more := identity("first")
	w := newIdentityWorld(t, objects, more)
	w.Expect(w.apply(spec)).To(beIn(claim.Ready))

	objects, more = identity("second")
	w.catalog = newIdentityWorld(t, objects, more).catalog
	w.failing = []string{"app"}
	w.apply(spec)
	w.Expect(w.Get("ServiceAccount", "shop").Annotation("a")).To(Equal("second"))
	w.Expect(w.restarted()).To(BeTrue())
	w.Expect(w.Get("ConfigMap", "first")).NotTo(BeNil())

	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.Get("ConfigMap", "first")).To(BeNil())
}
