package composer_test

import (
	"maps"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func keyed(random string) string {
	return "app: {image: x, env: {KEY: $(infra.key.value)}}, infra: {key: {random: {" + random + "}}}"
}

// expectOnlyInSecrets checks all that has been written for a value, apart from the data of Secrets.
func (w *world) expectOnlyInSecrets(value string) {
	w.Expect(value).NotTo(BeEmpty())
	for _, e := range w.Log {
		w.Expect(asJSON(simulate.With(e.Object, nil, "data"))).NotTo(ContainSubstring(value))
	}
	w.Expect(asJSON(w.Get(claim.Kind, "shop"))).NotTo(ContainSubstring(value))
}

func (w *world) tearDown() {
	w.DeleteClaim("shop")
	for w.Tick(nil) {
	}
}

func TestAGeneratedSecretHasItsLengthAndAlphabet(t *testing.T) {
	for random, want := range map[string]string{
		"": "^[A-Za-z0-9]{32}$", "length: 64, alphabet: Hex": "^[0-9a-f]{64}$", "length: 4096, alphabet: Base64": `^[A-Za-z0-9/]*\+[A-Za-z0-9+/]*$`,
	} {
		w := newWorld(t)
		w.Expect(w.apply(keyed(random))).To(beIn(claim.Ready))
		w.Expect(w.env("KEY")).To(MatchRegexp(want))
		w.Expect(w.List("Terraform")).To(BeEmpty())
		w.expectOnlyInSecrets(w.env("KEY"))
	}
}

func TestAGeneratedSecretOutlives(t *testing.T) {
	for name, mishap := range map[string]func(*world){
		"ALostStatus": func(w *world) { w.LoseStatus("shop") },
		"ARestore":    func(w *world) { w.Restore() },
		"ItsClaim":    (*world).tearDown,
		"ABadClaim":   func(w *world) { w.apply(keyed("length: 1")) },
		"ItsRemoval": func(w *world) {
			w.Expect(w.apply("app: {image: x}").Node("infra.key")).To(HaveField("Reason", "Retained"))
		},
		"ALostRecord": func(w *world) {
			w.Put(simulate.With(w.object("infra.key"), "{", "metadata", "annotations", claim.AnnotationRecord))
			w.apply("app: {image: x}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(keyed(""))
			value := w.env("KEY")
			mishap(w)
			w.Expect(w.apply(keyed(""))).To(beIn(claim.Ready))
			w.Expect(w.env("KEY")).To(And(Equal(value), HaveLen(32)))
		})
	}
}

func TestOnlyTheDrawThatIsStoredCounts(t *testing.T) {
	w := newWorld(t)
	w.put("shop", keyed(""))
	first := w.reconcile()
	secret := w.List("Secret")[0]
	key := "purlin/Secret/" + secret.Ref().Name
	w.Expect(secret["immutable"]).To(BeTrue())

	// Another replica answers the same request with another secret, and with nothing else that differs.
	request := first.Request
	request.Entropy[0]++
	other := composer.Advance(request)
	w.Expect(other.Desired[key]["data"]).NotTo(Equal(secret["data"]))
	other.Desired[key]["data"] = secret["data"]
	w.Expect(other).To(Equal(first.Response))

	// A claim that is too stale to know of the Secret asks for it by name.
	request.Answers = maps.Clone(request.Answers)
	request.Answers[resource.Query{APIVersion: "v1", Kind: "Secret", Namespace: "ns", Name: secret.Ref().Name}.Key()] = []resource.Object{secret}
	w.Expect(composer.Advance(request).Desired[key]["data"]).To(Equal(secret["data"]))

	request = first.Request
	request.Entropy = [32]byte{}
	w.Expect(composer.Advance(request).Desired).To(BeEmpty())
}

func TestTwoGeneratedSecretsDiffer(t *testing.T) {
	w := newWorld(t)
	w.apply("app: {image: x, env: {A: $(infra.a.value), B: $(infra.b.value)}}, infra: {a: {random: {}}, b: {random: {}}}")
	w.Expect(w.env("A")).NotTo(Equal(w.env("B")))
}

func TestAGeneratedSecretChangesOnlyWithItsVersion(t *testing.T) {
	w := newWorld(t)
	w.apply(keyed(""))
	value, old := w.env("KEY"), w.object("infra.key").Ref()

	w.Expect(w.apply(keyed("length: 40")).Node("infra.key")).To(And(haveReason(claim.Failed, "ChangeRefused"), say("a new version")))
	w.Expect(w.env("KEY")).To(Equal(value))

	w.Expect(w.apply(keyed("length: 40, version: 2"))).To(And(beIn(claim.Ready), say("keeps "+old.String())))
	w.Expect(w.env("KEY")).To(HaveLen(40))
	w.Expect(w.restarted()).To(BeTrue())

	w.apply(keyed(""))
	w.Expect(w.env("KEY")).To(Equal(value), "the edit can be undone")

	w.apply(keyed("length: 40, version: 2"))
	w.Expect(w.Delete(old.Kind, old.Name)).To(BeTrue(), "the old one can be deleted by hand")
	w.Expect(w.settle()).To(And(beIn(claim.Ready), Not(say("keeps"))))
}

func TestALostSecretIsNotGeneratedAgainUnasked(t *testing.T) {
	const spec = "infra: {key: {random: {}}}"
	w := newWorld(t)
	w.apply(spec)
	secret := w.object("infra.key")
	lose := func() {
		w.Expect(w.Delete("Secret", secret.Ref().Name)).To(BeTrue())
		w.Expect(w.settle().Node("infra.key")).To(And(haveReason(claim.AwaitingApproval, "DataLost"), say(secret.Ref().String())))
		w.Expect(w.List("Secret")).To(BeEmpty())
	}
	lose()
	w.Put(simulate.With(simulate.With(secret, nil, "metadata", "uid"), nil, "metadata", "ownerReferences"))
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.object("infra.key")["data"]).To(Equal(secret["data"]))

	lose()
	w.Expect(w.approve("infra.key")).To(beIn(claim.Ready))
	w.Expect(w.object("infra.key")["data"]).NotTo(Equal(secret["data"]))
	lose() // That approval does not cover the next loss.
}

func TestARestoredClaimWaitsForItsSecret(t *testing.T) {
	w := newWorld(t)
	w.apply(keyed(""))
	value, secret := w.env("KEY"), w.object("infra.key")
	w.RestoreClaimsAlone()
	w.Expect(w.settle().Node("infra.key")).To(haveReason(claim.AwaitingApproval, "DataLost"))
	w.Put(simulate.With(simulate.With(secret, nil, "metadata", "uid"), nil, "metadata", "ownerReferences"))
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.env("KEY")).To(Equal(value))
}

const server = anywhere + `types: server: {
	#params: port: *6379 | int
	#node: _
	kinds: [{apiVersion: "v1", kind: "Secret"}, {apiVersion: "apps/v1", kind: "StatefulSet"}]
	objects: auth: {generate: {password: alphabet: "Base64", token: {}}, manifest: {apiVersion: "v1", kind: "Secret", metadata: name: #node.name + "-auth"}}
	objects: config: {
		named: "Content"
		manifest: {apiVersion: "v1", kind: "Secret", metadata: name: #node.name, stringData: conf: "requirepass $(object.auth.password)"}
	}
	objects: pods: {
		role: "Main"
		manifest: {apiVersion: "apps/v1", kind: "StatefulSet", metadata: name: #node.name, spec: template: spec: volumes: [{secret: secretName: "$(object.config)"}]}
	}
	outputs: password: {sensitive: true, value: "$(object.auth.password)"}
	outputs: token: {sensitive: true, secret: {name: "$(object.auth)", key: "token"}}
	outputs: url: {sensitive: true, value: "redis://:$(object.auth.password|urlencode)@host:\(#params.port)"}
}`

func TestATypeOfObjectsGeneratesItsPassword(t *testing.T) {
	spec := func(port string) string {
		return "app: {image: x, env: {P: $(infra.s.password), E: $(infra.s.password|urlencode), T: $(infra.s.token), U: $(infra.s.url)}}, infra: {s: {server: {port: " + port + "}}}"
	}
	w := newWorld(t)
	w.use(server)
	w.Expect(w.apply(spec("1"))).To(beIn(claim.Ready))
	password := w.env("P")
	w.Expect(w.env("T")).To(And(HaveLen(32), Not(Equal(password))))
	w.Expect(w.env("U")).To(Equal("redis://:" + w.env("E") + "@host:1"))
	var configs []string
	for _, e := range w.Log {
		if text, ok := e.Object.SecretValue("conf"); ok && e.Action == simulate.Created {
			configs = append(configs, text)
		}
	}
	w.Expect(configs).To(Equal([]string{"requirepass " + password}))

	w.tearDown()
	w.Expect(w.apply(spec("2"))).To(beIn(claim.Ready))
	w.Expect(w.env("P")).To(Equal(password))
	w.Expect(w.env("U")).To(HaveSuffix("@host:2"))
	w.expectOnlyInSecrets(password)
}

func TestAGeneratedSecretCanBeShared(t *testing.T) {
	w := newWorld(t)
	w.put("owner", "infra: {key: {random: {}, shareWith: [shop]}}")
	w.Expect(w.apply("app: {image: x, env: {KEY: $(infra.k.value)}}, infra: {k: {ref: {claim: owner, key: key, type: random}}}")).To(beIn(claim.Ready))
	r := w.Status("owner").Node("infra.key").Object
	value, _ := w.Get(r.Kind, r.Name).SecretValue("value")
	w.Expect(w.env("KEY")).To(And(Equal(value), HaveLen(32)))
}
