package composer_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

const deletes = ", deletionPolicy: Delete"

func TestRemovalRetainsByDefault(t *testing.T) {
	w := newWorld(t)
	w.apply("infra: {a: {network: {cidr: 10.0.0.0/16}}}")
	w.Expect(w.apply("").Nodes).To(BeEmpty())
	w.Expect(w.did(simulate.Destroyed, "Terraform")).To(BeEmpty())

	w.Expect(w.apply("infra: {a: {network: {cidr: 10.0.0.0/16}}}")).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty(), "it found its state")

	w.apply("")
	w.Expect(w.apply("infra: {a: {network: {cidr: 10.1.0.0/16}}}")).To(And(beIn(claim.AwaitingApproval), say("it found a retained state")))
}

func TestRemovalWaitsForTheLastUser(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain+deletes))
	w.failing = []string{"app"}
	w.Expect(w.apply("app: {image: 'web:2'}").Node("infra.assets")).To(haveReason(claim.Removing, "StillNeeded"))

	w.failing = []string{"infra.assets"}
	w.Expect(w.settle()).To(And(beIn(claim.Degraded), say("infra.assets cannot be removed: simulated failure")))
	w.LoseStatus("shop")
	w.Expect(w.settle().Node("infra.assets")).To(haveReason(claim.Removing, claim.ReasonDestroyFailed))

	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Destroyed, "Terraform")).To(ConsistOf("infra.assets"))
}

func TestAFailedDestroyStaysVisibleWhenItsEntryIsPutBack(t *testing.T) {
	w := newWorld(t)
	w.apply("infra: {assets: {" + plain + deletes + "}}")
	w.failing = []string{"infra.assets"}
	w.apply("")
	w.Expect(w.apply("infra: {assets: {" + plain + "}}")).To(And(beIn(claim.Degraded), say("infra.assets cannot be removed: simulated failure")))

	w.failing = nil
	w.Expect(w.settle()).To(beIn(claim.Ready))
}

func TestAStaleReadWithNoStatusRevivesNothing(t *testing.T) {
	w := newWorld(t)
	w.apply("app: {image: 'web:1'}, infra: {assets: {" + plain + deletes + "}}")
	before := w.object("infra.assets")
	w.apply("app: {image: 'web:1'}")
	w.LoseStatus("shop")
	w.Put(before) // As a cache that is behind would show it.
	w.Expect(w.reconcile().Response.Desired).To(HaveLen(1))
}

func TestChangesThatWouldLoseData(t *testing.T) {
	const network = "network: {cidr: 10.0.0.0/16}" + deletes
	cases := map[string]struct{ from, to, node, reason, says string }{
		"Rename":         {"a: {" + network + "}", "b: {" + network + "}", "infra.b", claim.ReasonRenamed, "add movedFrom: a"},
		"MoveForgotten":  {"b: {movedFrom: a, " + network + "}", "b: {" + network + "}", "infra.b", claim.ReasonRenamed, "add movedFrom: a"},
		"MoveAndRetype":  {"b: {movedFrom: a, " + network + "}", "b: {bucket: {}}", "infra.b", claim.ReasonRenamed, "add movedFrom: a"},
		"MoveMisspelt":   {"a: {" + network + "}", "a: {movedFrom: z, " + network + "}", "infra.a", claim.ReasonRenamed, "remove movedFrom"},
		"MoveOntoLive":   {"a: {" + network + "}, b: {" + network + "}", "b: {movedFrom: a, " + network + "}", "infra.b", claim.ReasonRenamed, "remove movedFrom"},
		"Retype":         {"a: {" + network + "}", "a: {bucket: {}}", "infra.a", claim.ReasonChangeRefused, `its type from "network" to "bucket"`},
		"Replace":        {"a: {" + network + "}", "a: {network: {cidr: 10.1.0.0/16}}", "infra.a", claim.ReasonChangeRefused, "network.cidr"},
		"AnotherState":   {"a: {" + network + "}", "a: {state: {key: k}, " + network + "}", "infra.a", claim.ReasonChangeRefused, "its state"},
		"OwnToShared":    {"a: {" + network + "}", "a: {ref: {claim: c, key: k}}", "infra.a", claim.ReasonChangeRefused, "still this claim's own"},
		"Restart":        {database, "db: {postgres: {subnetIds: [a, b], size: large}}", "infra.db", "PlanPending", "since its postgres.size changed"},
		"ReplaceIfAsked": {database, "db: {postgres: {subnetIds: [b, c]}}", "infra.db", "PlanPending", "since its postgres.subnetIds changed"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("infra: {" + tc.from + "}")
			w.Expect(w.apply("infra: {" + tc.to + "}").Node(tc.node)).To(And(HaveField("Reason", tc.reason), say(tc.says)))
			w.Expect(w.events).NotTo(ContainElement(HaveField("Action", BeElementOf(simulate.Applied, simulate.Deleted, simulate.Created))))
			w.Expect(w.apply("infra: {" + tc.from + "}")).To(beIn(claim.Ready))
		})
	}
}

func TestMovedFromKeepsEverything(t *testing.T) {
	w := newWorld(t)
	const migration = ", jobs: {m: {when: BeforeRollout}}"
	w.apply(hello("web:1", plain+deletes) + migration)
	uid := w.object("infra.assets").UID()
	w.Expect(w.apply("app: {image: 'web:1', port: 80, env: {B: $(infra.files.name)}}, infra: {files: {movedFrom: assets, " + plain + deletes + "}}" + migration)).To(beIn(claim.Ready))
	w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty())
	w.Expect(w.object("infra.files").UID()).To(Equal(uid))
	w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())
	w.Expect(w.restarted()).To(BeFalse())
}

func TestAFirstApplyThatFailedCanBeFixed(t *testing.T) {
	w := newWorld(t)
	w.failing = []string{"infra.a"}
	w.apply("infra: {a: {network: {cidr: 10.0.0.0/16}}}")
	w.failing = nil
	w.Expect(w.apply("infra: {a: {network: {cidr: 10.1.0.0/16}}}")).To(beIn(claim.AwaitingApproval))
	w.Expect(w.approve("infra.a")).To(beIn(claim.Ready))
}

func TestAnApprovalCoversOneChange(t *testing.T) {
	const manual = ", approval: Manual"
	w := newWorld(t)
	w.Expect(w.apply(hello("web:1", plain+manual))).To(beIn(claim.AwaitingApproval))
	w.Expect(w.approve("infra.assets")).To(beIn(claim.Ready))
	w.Expect(w.object("infra.assets").Map("spec")).NotTo(HaveKey("approvePlan"))
	first := w.Get(claim.Kind, "shop").Annotation(claim.AnnotationApprove)

	w.Expect(w.apply(hello("web:1", versioned+manual))).To(beIn(claim.AwaitingApproval))
	w.approve("infra.assets")
	w.Annotate("shop", claim.AnnotationApprove, first)
	w.Expect(w.apply(hello("web:1", plain+manual))).To(beIn(claim.AwaitingApproval), "the way back is a new change")

	token := w.node("infra.assets").Approval
	w.Source = "v2"
	w.settle()
	w.Annotate("shop", claim.AnnotationApprove, token)
	w.Expect(w.settle()).To(beIn(claim.AwaitingApproval), "the source has moved")
	w.Expect(w.did(simulate.Applied, "Terraform")).To(BeEmpty())
}

func TestTurningOnDeleteNeedsApproval(t *testing.T) {
	const queue = "queue: {}"
	w := newWorld(t)
	w.apply(hello("web:1", queue))
	w.Expect(w.apply(hello("web:2", queue+deletes+", approval: Manual")).Node("infra.assets")).To(haveReason(claim.AwaitingApproval, "DeletePending"))
	w.Expect(w.restarted()).To(BeTrue(), "it holds nothing back")
	w.Expect(w.object("infra.assets").Get("spec", "destroyResourcesOnDeletion")).To(BeFalse())
	w.Expect(w.approve("infra.assets")).To(beIn(claim.Ready))
	w.Expect(w.object("infra.assets").Get("spec", "destroyResourcesOnDeletion")).To(BeTrue())
}

func TestOneApprovalLiftsProtectionAndTurnsOnDelete(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.Expect(w.apply(hello("web:1", plain+deletes+", approval: Manual"))).To(And(beIn(claim.AwaitingApproval), say("and of deletionPolicy: Delete")))
	w.Expect(w.object("infra.assets").Get("spec", "destroyResourcesOnDeletion")).To(BeFalse())
	w.Expect(w.approve("infra.assets")).To(beIn(claim.Ready))
	w.Expect(w.object("infra.assets").Get("spec", "destroyResourcesOnDeletion")).To(BeTrue())
}

func TestAdoptedStateIsNotTouchedUnasked(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.apply(hello("web:1", plain+deletes+", state: {key: old}"))).To(And(beIn(claim.AwaitingApproval), say("adopts an existing state")))
	w.Expect(w.object("infra.assets").Get("spec", "destroyResourcesOnDeletion")).To(BeFalse())
	w.Expect(w.approve("infra.assets")).To(beIn(claim.Ready))
	w.Expect(w.apply(hello("web:1", versioned+deletes+", state: {key: old}"))).To(beIn(claim.Ready), "only the first plan")
}

func TestSuspendAppliesNothing(t *testing.T) {
	w := newWorld(t)
	w.apply(hello("web:1", plain))
	w.Expect(w.apply(hello("web:2", plain+", suspend: true"))).To(And(beIn(claim.Ready), say("is suspended")))
	w.Expect(w.apply(hello("web:3", versioned+", suspend: true")).Node("infra.assets")).To(haveReason(claim.Held, "Suspended"))
	w.Expect(w.object("infra.assets").Map("spec")).NotTo(Or(HaveKey("approvePlan"), HaveKey("suspend")))
	w.Expect(w.apply(hello("web:3", versioned))).To(beIn(claim.Ready))
}

func TestARestoreChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.apply("app: {image: x, env: {P: $(infra.db.password)}}, infra: {" + database + "}")
	w.Restore()
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.events).To(HaveEach(HaveField("Action", simulate.Changed)))
	w.Expect(w.restarted()).To(BeFalse())
}

func TestSharing(t *testing.T) {
	const user = "app: {image: x, env: {H: $(infra.d.host), P: $(infra.d.password)}}, infra: {d: {ref: {claim: owner, key: db}}}"
	owned := func(with string) string {
		return "infra: {db: {postgres: {subnetIds: [a, b]}, deletionPolicy: Delete, shareWith: [" + with + "]}}"
	}
	w := newWorld(t)
	w.Expect(w.apply(user).Node("infra.d")).To(haveReason(claim.Waiting, "OwnerMissing"))
	w.put("owner", owned("other"))
	w.Expect(w.settle().Node("infra.d")).To(haveReason(claim.Failed, "NotShared"))
	w.put("owner", owned("shop"))
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.Status("shop").Outputs["d"]).To(And(HaveKey("host"), Not(HaveKey("password"))))

	w.put("owner", "")
	w.settle()
	w.Expect(w.Status("owner").Node("infra.db")).To(haveReason(claim.Removing, "InUse"))
	w.apply("app: {image: x}")
	w.Expect(w.did(simulate.Destroyed, "Terraform")).To(ConsistOf("infra.db"))
}

func TestAnInvalidOwnerLeavesItsUsersGateAsItWas(t *testing.T) {
	owner := func(bucket, storage string) string {
		return "infra: {b: {" + bucket + "}, db: {postgres: {subnetIds: [a, b], storage: " + storage + "}, dependsOn: [infra.b], shareWith: [shop]}}"
	}
	user := func(image string) string {
		return "app: {image: " + image + ", env: {H: $(infra.d.host)}}, infra: {d: {ref: {claim: owner, key: db}}}"
	}
	const typo = ", app: {imaeg: x}"
	w := newWorld(t)
	w.put("owner", owner(plain, "20"))
	w.apply(user("first"))
	w.put("owner", owner(plain, "20")+typo)
	w.Expect(w.apply(user("second"))).To(beIn(claim.Ready))

	w.failing = []string{"infra.b"}
	w.put("owner", owner(versioned, "40"))
	w.apply(user("third"))
	w.put("owner", owner(versioned, "40")+typo)
	w.Expect(w.settle().Node("app")).To(beIn(claim.Held))
}

func TestASharedSecretOfUnknownTypeStaysInSecrets(t *testing.T) {
	w := newWorld(t)
	w.put("owner", "infra: {m: {module: {source: modules, path: m, outputs: {key: {sensitive: true}}}, shareWith: [shop]}}")
	w.Expect(w.apply("app: {image: x, args: [$(infra.m.key)]}, infra: {m: {ref: {claim: owner, key: m}}}").Node("app")).To(haveReason(claim.Failed, "SensitiveOutput"))
}

func TestPromise8ADigestCannotBeGuessedFrom(t *testing.T) {
	revision := func(padding int) string {
		w := newWorld(t)
		for range padding {
			w.AddPeer("peer", "AllowList") // It only makes later UIDs differ.
		}
		w.apply("app: {image: x, env: {P: $(infra.db.password)}}, infra: {" + database + "}")
		return w.node("app").Revision
	}
	NewWithT(t).Expect(revision(0)).NotTo(Equal(revision(1)), "the same password gives another digest under another key")
}

func TestARetainedStateInAnotherBackendIsNotReplacedUnasked(t *testing.T) {
	w := newWorld(t)
	w.use(`environments: e: {namespaces: ["*"], backend: "s3", backends: s3: hcl: "{state}"}`)
	w.Expect(w.apply("infra: {a: {network: {cidr: 10.0.0.0/16}}}")).To(beIn(claim.Ready), "a plan that destroys nothing goes ahead")
	w.apply("")
	w.Replaces = func(_, _ simulate.Module) bool { return true }
	w.Expect(w.apply("infra: {a: {network: {cidr: 10.1.0.0/16}}}")).To(And(beIn(claim.AwaitingApproval), say("it may have found a retained state")))
}
