package composer_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// The environments of these tests: the namespace onprem runs its servers in the cluster, and all others are on AWS.
const exportCatalog = `environments: aws: {namespaces: ["ns", "data", "third"], values: oidcProviderArn: "arn:aws:iam::1:oidc-provider/example.com"}
environments: inside: {namespaces: ["onprem", "onprem-2"], values: {region: "us-east-1", inCluster: std.#InCluster}}
`

const (
	exportsDB = "shareWith: [ns/shop], export: {outputs: [host, password]}"
	refToDB   = "infra: {d: {ref: {namespace: data, claim: owner, key: db, type: postgres}}}"
	usesDB    = "app: {image: x, env: {H: $(infra.d.host), P: $(infra.d.password)}}, " + refToDB
)

func ownedDB(sharing string) string {
	return "infra: {db: {postgres: {subnetIds: [a, b]}, deletionPolicy: Delete, " + sharing + "}}"
}

// twoTenants returns the namespace of shop, and that of an owner.
func twoTenants(t testing.TB, owners string) (user, owner *world) {
	user = newWorld(t)
	user.use(exportCatalog)
	return user, user.in(owners)
}

// in returns another namespace of the same cluster.
func (w *world) in(namespace string) *world {
	other := &world{WithT: w.WithT, Cluster: w.Neighbour(namespace), catalog: w.catalog}
	other.Fails = func(o resource.Object) bool { return slices.Contains(other.failing, o.Label(claim.LabelNode)) }
	return other
}

// everywhere stores a claim, settles all namespaces, and returns the claim's status.
func (w *world) everywhere(name, spec string) claim.Status {
	w.put(name, spec)
	w.settleAll()
	return w.Status(name)
}

func (w *world) settleAll() {
	start := len(w.Log)
	_, err := w.SettleAll(false)
	w.Expect(err).NotTo(HaveOccurred())
	w.events = w.Log[start:]
}

func (w *world) destroyed() bool {
	return slices.ContainsFunc(w.Log, func(e simulate.Event) bool { return e.Action == simulate.Destroyed })
}

func (w *world) exportSecret() resource.Object {
	return w.Get("Secret", w.Status("owner").Node("infra.db").Shared.Export.Secret)
}

func TestOnlyTheOutputsThatAreNamedCross(t *testing.T) {
	w, data := twoTenants(t, "data")
	data.everywhere("owner", ownedDB("shareWith: [ns/shop]"))
	w.Expect(w.everywhere("shop", "app: {image: x, dependsOn: [infra.d]}, "+refToDB)).To(And(beIn(claim.Ready), HaveField("Outputs", BeEmpty())), "naming none shares none")
	w.Expect(w.everywhere("shop", usesDB).Node("infra.d")).To(And(haveReason(claim.Failed, "NotShared"), say(`needs the output "host"`), say("exports none")))

	data.everywhere("owner", ownedDB(exportsDB))
	w.Expect(w.Status("shop")).To(beIn(claim.Ready))
	w.Expect(w.Status("shop").Outputs["d"]).To(And(HaveLen(1), HaveKeyWithValue("host", data.Status("owner").Outputs["db"]["host"])))
	secret, _ := data.exportSecret().SecretValue("password")
	w.Expect(w.env("P")).To(And(Not(BeEmpty()), Equal(secret)))
	w.Expect(data.exportSecret().Map("data")).To(HaveLen(1), "the url is sensitive too, and is not exported")
	w.Expect(w.node("infra.d").Object).To(BeZero(), "the status names only objects of its own namespace")
	for _, o := range slices.Concat(w.List(""), data.List("")) {
		w.Expect(asJSON(simulate.With(o, nil, "data"))).NotTo(ContainSubstring(secret))
	}

	w.Expect(w.reconcile().Wrote).To(BeFalse())
	data.everywhere("owner", ownedDB("shareWith: [ns/shop, third/x], export: {outputs: [host, password, url]}"))
	w.Expect(w.Log).NotTo(ContainElement(Satisfy(func(e simulate.Event) bool {
		return e.Restarts() && strings.Contains(asJSON(e.Before), `"name":"P"`)
	})), "a wider export rolls no pod")
	w.Expect(data.List("Secret")).To(WithTransform(func(all []resource.Object) []resource.Object {
		return slices.DeleteFunc(all, func(o resource.Object) bool { return o.Label(claim.LabelExport) == "" })
	}, HaveLen(1)))
}

func TestPromise9AClaimThatIsNotListedLearnsNothing(t *testing.T) {
	told := func(t *testing.T, spec string) string {
		w, data := twoTenants(t, "data")
		if spec != "" {
			data.everywhere("owner", spec)
		}
		w.Expect(w.everywhere("shop", usesDB).Node("infra.d")).To(haveReason(claim.Waiting, "NotShared"))
		r := w.reconcile()
		for key, found := range r.Request.Answers {
			if r.Response.Queries[key].Namespace == "data" {
				w.Expect(found).To(BeEmpty(), "Crossplane would watch what %s finds", key)
			}
		}
		return asJSON([]any{r.Response.Status, r.Response.TTL, r.Response.Queries, r.Response.Desired})
	}
	const all = ", export: {outputs: [host, password]}"
	nothingThere := told(t, "")
	for name, spec := range map[string]string{
		"no such entry":               "infra: {other: {bucket: {}, shareWith: [ns/shop]}}",
		"not shared":                  ownedDB("suspend: false"),
		"a bare name":                 ownedDB("shareWith: [shop]" + all),
		"its name in the owner's own": ownedDB("shareWith: [data/shop]" + all),
		"its name elsewhere":          ownedDB("shareWith: [third/shop]" + all),
		"a neighbour of its":          ownedDB("shareWith: [ns/other]" + all),
		"an invalid owner":            "app: {imaeg: x}",
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(told(t, spec)).To(Equal(nothingThere)) })
	}
}

func TestAQualifiedNameMeansNoNeighbour(t *testing.T) {
	_, data := twoTenants(t, "data")
	const user = "app: {image: x, env: {P: $(infra.d.url)}}, infra: {d: {ref: {namespace: data, claim: owner, key: db}}}"
	data.put("owner", ownedDB(exportsDB))
	data.Expect(data.everywhere("shop", user).Node("infra.d")).To(haveReason(claim.Failed, "NotShared"))
	data.everywhere("owner", ownedDB("shareWith: [data/shop]"))
	data.Expect(data.Status("shop")).To(beIn(claim.Ready), "a neighbour gets every output, however it is named")
}

func TestAStatusCannotPointAnotherNamespaceAtAnySecret(t *testing.T) {
	for name, labelled := range map[string]bool{"a Secret of the platform's": false, "one with the labels, that the owner did not compose": true} {
		t.Run(name, func(t *testing.T) {
			w, data := twoTenants(t, "data")
			data.everywhere("owner", ownedDB(exportsDB))
			other := resource.Object{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"password": base64.StdEncoding.EncodeToString([]byte("stolen"))}}
			if other.Set("other", "metadata", "name"); labelled {
				other.Set(data.exportSecret().Get("metadata", "labels"), "metadata", "labels")
			}
			data.Put(other)
			status := data.Status("owner")
			status.Nodes[0].Shared.Export.Secret = "other"
			status.Nodes[0].Shared.Secrets = map[string]claim.SecretKey{"password": {Name: "other", Key: "password"}}
			data.setStatus(data.Get(claim.Kind, "owner"), status.Object())
			w.Expect(w.apply(usesDB).Node("app")).To(beIn(claim.Waiting))
			w.Expect(w.List("Secret")).To(BeEmpty())
		})
	}
}

func TestTheOwnersMessagesStayHome(t *testing.T) {
	w, data := twoTenants(t, "data")
	data.put("owner", ownedDB(exportsDB))
	w.everywhere("shop", usesDB)
	data.failing = []string{"infra.db"}
	w.Expect(data.everywhere("owner", strings.Replace(ownedDB(exportsDB), "[a, b]", "[a, b], storage: 40", 1))).To(say("simulated failure"))
	w.Expect(w.node("infra.d")).To(And(HaveField("Reason", "OwnerNotReady"), say("which is Failed; ask its owner")))
	w.Expect(asJSON(w.Status("shop"))).NotTo(ContainSubstring("simulated failure"))
}

func TestAccessAcrossNamespacesIsWhatTheOwnerNames(t *testing.T) {
	const owned = "infra: {b: {bucket: {}, shareWith: [ns/shop, onprem-2/shop], export: {access: [read]}}}"
	user := func(namespace, level, env string) string {
		return "app: {image: x, access: {b: " + level + "}, env: {" + env + "}}, infra: {b: {ref: {namespace: " + namespace + ", claim: owner, key: b, type: bucket}}}"
	}
	t.Run("by a role", func(t *testing.T) {
		w, data := twoTenants(t, "data")
		data.put("owner", owned)
		w.Expect(w.everywhere("shop", user("data", "read", ""))).To(beIn(claim.Ready))
		w.Expect(asJSON(w.object("identity").Get("spec", "vars"))).To(ContainSubstring(string(data.Status("owner").Outputs["b"]["arn"])))

		w.Expect(w.everywhere("shop", user("data", "readWrite", "")).Node("infra.b")).To(And(haveReason(claim.Failed, "NotShared"), say("exports only read")))
		w.Annotate("shop", claim.AnnotationOverride, "infra.b="+w.Now.Add(time.Hour).Format(time.RFC3339))
		w.Expect(w.settle().Node("identity")).To(haveReason(claim.Held, claim.ReasonBlocked), "the user's own approver cannot speak for the owner")
		w.Expect(asJSON(w.object("identity"))).NotTo(ContainSubstring("PutObject"))
	})
	t.Run("by a key", func(t *testing.T) {
		w, onprem := twoTenants(t, "onprem")
		w = w.in("onprem-2")
		onprem.put("owner", owned)
		w.Expect(w.everywhere("shop", user("onprem", "read", ""))).To(beIn(claim.Ready))
		key, _ := onprem.Get("Secret", onprem.Status("owner").Node("infra.b").Object.Name+"-auth").SecretValue("READ_KEY")
		w.Expect(w.env("AWS_SECRET_ACCESS_KEY")).To(And(Not(BeEmpty()), Equal(key)))
		w.Expect(onprem.Get("Secret", onprem.Status("owner").Node("infra.b").Shared.Export.Secret).Map("data")).To(And(HaveLen(1), HaveKey("readKey")))

		w.Expect(w.everywhere("shop", user("onprem", "readWrite", "")).Node("infra.b")).To(haveReason(claim.Failed, "NotShared"))
		w.Expect(w.everywhere("shop", user("onprem", "read", "R: $(infra.b.region)")).Node("infra.b")).To(say(`needs the output "region"`))
	})
	t.Run("by a role, to a bucket in the cluster", func(t *testing.T) {
		w, onprem := twoTenants(t, "onprem")
		onprem.put("owner", strings.Replace(owned, "access: [read]", "access: [read], outputs: [arn]", 1))
		w.Expect(w.everywhere("shop", user("onprem", "read", "")).Node("infra.b")).To(And(haveReason(claim.Failed, "NotShared"), say("grants in another way")))
		w.Expect(w.List("Terraform")).To(BeEmpty())
	})
}

func TestAWithdrawnShareHoldsItsUser(t *testing.T) {
	const typo = ", app: {imaeg: x}"
	for name, withdrawn := range map[string]string{
		"the claim":                       ownedDB("export: {outputs: [host, password]}"),
		"one of two claims":               ownedDB("shareWith: [third/x], export: {outputs: [host, password]}"),
		"an output":                       ownedDB("shareWith: [ns/shop], export: {outputs: [host]}"),
		"the claim, by an invalid owner":  ownedDB("export: {outputs: [host, password]}") + typo,
		"an output, by an invalid owner":  ownedDB("shareWith: [ns/shop], export: {outputs: [host]}") + typo,
		"the claim, while it is not done": strings.Replace(ownedDB("suspend: true, shareWith: [third/x]"), "[a, b]", "[a, b], storage: 40", 1),
	} {
		t.Run(name, func(t *testing.T) {
			w, data := twoTenants(t, "data")
			data.put("owner", ownedDB(exportsDB))
			w.Expect(w.everywhere("shop", usesDB)).To(beIn(claim.Ready))
			before, usages := w.env("P"), len(w.List("Usage"))

			data.put("owner", withdrawn)
			w.everywhere("shop", strings.Replace(usesDB, "image: x", "image: next", 1))
			w.Expect(w.node("infra.d")).To(haveReason(claim.Failed, "NotShared"))
			w.Expect(w.Status("shop").Outputs).To(BeEmpty())
			w.Expect(w.node("app")).To(beIn(claim.Held))
			w.Expect(w.restarted()).To(BeFalse())
			w.Expect(w.env("P")).To(Equal(before))
			w.Expect(w.List("Usage")).To(HaveLen(usages))

			w.Expect(w.everywhere("shop", "app: {image: next}")).To(beIn(claim.Ready))
			w.Expect(w.List("Usage")).To(BeEmpty())
		})
	}
}

func TestPromise6AnEntryOutlivesItsUsersInOtherNamespaces(t *testing.T) {
	owners := map[string]func(*world){
		"removes the entry": func(data *world) {
			data.Expect(data.everywhere("owner", "").Node("infra.db")).To(And(haveReason(claim.Removing, "InUse"), say("the claim ns/shop no longer")))
		},
		"deletes its claim": func(data *world) { data.DeleteClaim("owner") },
	}
	users := map[string]func(*world){
		"drops its ref":     func(w *world) { w.put("shop", "app: {image: x}") },
		"deletes its claim": func(w *world) { w.DeleteClaim("shop") },
	}
	for _, namespace := range []string{"data", "onprem"} {
		for leaves, leave := range owners {
			for follows, follow := range users {
				t.Run(namespace+" "+leaves+", and the user "+follows, func(t *testing.T) {
					w, data := twoTenants(t, namespace)
					data.put("owner", "infra: {db: {postgres: {}, deletionPolicy: Delete, "+exportsDB+"}}")
					w.Expect(w.everywhere("shop", strings.Replace(usesDB, "namespace: data", "namespace: "+namespace, 1))).To(beIn(claim.Ready))
					objects := data.Objects("owner", "infra.db")

					leave(data)
					w.settleAll()
					w.Expect(data.Objects("owner", "infra.db")).To(HaveLen(len(objects)), "its Service and its volume stay too")
					w.Expect(data.destroyed()).To(BeFalse())
					w.Expect(w.node("app")).To(beIn(claim.Held))

					follow(w)
					w.settleAll()
					w.Expect(data.Objects("owner", "infra.db")).To(BeEmpty())
					w.Expect(slices.Concat(w.List("Usage"), data.List("Usage"))).To(BeEmpty())
					w.Expect(data.destroyed()).To(Equal(namespace == "data"))
				})
			}
		}
	}
}

// When two Usages go at once, each sees the other, and Crossplane leaves its label on what they named.
func TestALabelThatCrossplaneLeftBehindKeepsNothing(t *testing.T) {
	for name, tc := range map[string]struct{ refused, goes bool }{
		"no Usage is left":                     {goes: true},
		"Crossplane knows of one that we lack": {refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			w, data := twoTenants(t, "data")
			data.put("owner", ownedDB(exportsDB))
			w.everywhere("shop", usesDB+", workers: {mail: {}}")
			db := data.everywhere("owner", "").Node("infra.db").Object
			if tc.refused {
				data.Put(simulate.With(data.Get(db.Kind, db.Name), "Foreground", "metadata", "annotations", "usage.crossplane.io/deletion-attempt-with-policy"))
			}
			w.DeleteClaim("shop")
			w.settle()
			w.Expect(w.List("Usage")).To(BeEmpty())

			r := data.reconcileClaim("owner")
			w.Expect(r.Request.Observed).To(ContainElement(WithTransform(func(o resource.Object) []string {
				return []string{o.Ref().Name, o.Label("crossplane.io/in-use")}
			}, HaveExactElements(db.Name, "true"))))
			w.Expect(data.Get(db.Kind, db.Name).Terminating()).To(Equal(tc.goes))
		})
	}
}

func TestAUsageKeepsAnEntryBeforeCrossplaneHasLabelledIt(t *testing.T) {
	w, data := twoTenants(t, "data")
	data.everywhere("owner", ownedDB(exportsDB))
	w.put("shop", usesDB)
	w.reconcile()
	w.Expect(w.usagesOfEntries()).NotTo(BeEmpty())
	w.Expect(data.List("Terraform")[0].Label(claim.LabelInUse)).To(BeEmpty())

	data.put("owner", "")
	for range 3 {
		data.reconcileClaim("owner")
	}
	w.Expect(data.List("Terraform")[0].Terminating()).To(BeFalse())
	w.Expect(data.Status("owner").Node("infra.db")).To(And(haveReason(claim.Removing, claim.ReasonInUse), say("the claim ns/shop no longer")))
}

func TestPromise9AUsageOfAnObjectElsewhereKeepsNothingWhateverItsLabel(t *testing.T) {
	w, data := twoTenants(t, "data")
	db := data.everywhere("owner", ownedDB(exportsDB)).Node("infra.db").Object
	w.Put(resource.Object{
		"apiVersion": "protection.crossplane.io/v1beta1", "kind": "Usage",
		"metadata": map[string]any{"name": "stray", "labels": map[string]any{claim.LabelOfNamespace: "data"}},
		"spec":     map[string]any{"of": map[string]any{"apiVersion": db.APIVersion, "kind": db.Kind, "resourceRef": map[string]any{"name": db.Name}}},
	})
	w.Expect(data.everywhere("owner", "")).To(beIn(claim.Ready))
}

// Names come from the claim's name and the key, so the user's own entry has that of the owner's.
func TestAUsageOfANamesakeElsewhereKeepsNothingHere(t *testing.T) {
	w, data := twoTenants(t, "data")
	const ref = "d: {ref: {namespace: data, claim: shop, key: db}}"
	data.put("shop", ownedDB(exportsDB))
	w.everywhere("shop", "app: {image: x, dependsOn: [infra.d, infra.db]}, infra: {db: {postgres: {}, deletionPolicy: Delete}, "+ref+"}")
	w.Expect(w.node("infra.db").Object).To(Equal(data.node("infra.db").Object))
	w.Expect(w.usagesOfEntries()).To(HaveLen(2))

	w.Expect(w.everywhere("shop", "app: {image: x, dependsOn: [infra.d]}, infra: {"+ref+"}")).To(beIn(claim.Ready))
	w.Expect(w.destroyed()).To(BeTrue())
	w.Expect(w.everywhere("shop", "app: {imaeg: x}")).To(beIn(claim.Invalid))
	w.Expect(w.events).To(BeEmpty(), "a Usage that is only held keeps its namespace")
	w.Expect(data.everywhere("shop", "").Node("infra.db")).To(haveReason(claim.Removing, "InUse"))
}

func TestAShortServiceNameDoesNotCross(t *testing.T) {
	w := newWorld(t)
	w.use(exportCatalog + `types: server: {
		#params: {}
		kinds: [{apiVersion: "example.com/v1", kind: "Server"}]
		objects: s: {role: "Main", manifest: {apiVersion: "example.com/v1", kind: "Server", metadata: name: "db", spec: {}}}
		outputs: {
			host: from: {object: "s", expr: "self.metadata.name + '-rw'"}
			database: from: {object: "s", expr: "self.metadata.name + '-rw'"}
			url: {sensitive: true, template: "postgres://app:hunter22@$(self.host)/app"}
		}
	}`)
	data := w.in("data")
	data.Put(resource.Object{"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"name": "db-rw"}})
	data.put("owner", "infra: {db: {server: {}, shareWith: [ns/shop], export: {outputs: [host, database, url]}}}")
	user := func(output string) string {
		return "app: {image: x, env: {V: $(infra.d." + output + ")}}, infra: {d: {ref: {namespace: data, claim: owner, key: db, type: server}}}"
	}
	for _, output := range []string{"host", "url"} {
		w.Expect(w.everywhere("shop", user(output)).Node("infra.d")).To(And(haveReason(claim.Failed, "NotShared"), say("would be another Service")))
	}
	w.Expect(w.everywhere("shop", user("database"))).To(And(beIn(claim.Ready), HaveField("Outputs", HaveKeyWithValue("d", HaveLen(1)))))
}

func TestEntriesOfTwoClaimsCannotDependOnEachOther(t *testing.T) {
	for name, namespace := range map[string]string{"in one namespace": "ns", "in two": "data"} {
		t.Run(name, func(t *testing.T) {
			w, data := twoTenants(t, namespace)
			spec := func(otherNamespace, other, needs string) string {
				return "app: {image: x, dependsOn: [infra.theirs]}, infra: {b: {bucket: {}, shareWith: [" + graph.Qualified(otherNamespace, other) + "], dependsOn: [" + needs +
					"]}, theirs: {ref: {namespace: " + otherNamespace + ", claim: " + other + ", key: b}}}"
			}
			data.put("owner", spec("ns", "shop", ""))
			w.Expect(w.everywhere("shop", spec(namespace, "owner", "infra.theirs"))).To(beIn(claim.Ready), "each may use the other")
			w.Expect(data.everywhere("owner", spec("ns", "shop", "infra.theirs")).Node("infra.theirs")).To(haveReason(claim.Failed, "Cycle"))
			w.Expect(data.everywhere("owner", spec("ns", "shop", ""))).To(beIn(claim.Ready))
			w.Expect(w.Status("shop")).To(beIn(claim.Ready))

			data.everywhere("owner", spec("ns", "shop", "infra.theirs"))
			w.DeleteClaim("shop")
			data.DeleteClaim("owner")
			w.settleAll()
			w.Expect(slices.Concat(w.List("Terraform"), data.List("Terraform"))).To(BeEmpty())
		})
	}
}
