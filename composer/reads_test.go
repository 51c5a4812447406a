package composer_test

import (
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// give sets a key of a Secret or a ConfigMap, as its owner would.
func (w *world) give(kind, name, key, value string) {
	o := w.Get(kind, name)
	if o == nil {
		o = resource.Object{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name}}
	}
	if kind == "Secret" {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	w.Put(simulate.With(o, value, "data", key))
}

// readers holds each way in which a pod reads the key k of the object mail at its start.
var readers = map[string]struct{ kind, fields string }{
	"SecretInText": {"Secret", "env: {A: 'a:$(secrets.mail.k)'}"},
	"SecretInFile": {"Secret", "files: {/a: $(secrets.mail.k)}"},
	"SecretWhole":  {"Secret", "env: {A: $(secrets.mail.k)}"},
	"SecretFrom":   {"Secret", "sidecars: {s: {envFrom: {secrets: [mail]}}}"},
	"ConfigInText": {"ConfigMap", "env: {A: $(configs.mail.k|json)}"},
	"ConfigWhole":  {"ConfigMap", "env: {A: $(configs.mail.k)}"},
	"ConfigFrom":   {"ConfigMap", "envFrom: {configs: [mail]}"},
}

func TestTextTakesKeysOfSecretsAndConfigMaps(t *testing.T) {
	w := newWorld(t)
	const spec = "app: {image: x, env: {URL: 'smtp://a:$(secrets.mail.tls.key|urlencode)@$(configs.mail.host)'}}"
	w.Expect(w.apply(spec).Node("app")).To(And(haveReason(claim.Waiting, "InputMissing"), say("needs Secret mail, which does not exist")))
	w.give("Secret", "mail", "tls.key", "p@ss $(a.b)")
	w.give("ConfigMap", "mail", "other", "")
	w.Expect(w.settle()).To(say(`needs the key "host" of ConfigMap mail`))
	w.give("ConfigMap", "mail", "host", "$(claim.name)")
	w.Expect(w.settle()).To(beIn(claim.Ready))
	w.Expect(w.env("URL")).To(Equal("smtp://a:p%40ss%20%24%28a.b%29@$(claim.name)"))

	w.give("Secret", "mail", "tls.key", "\xff")
	w.Expect(w.settle().Node("app")).To(And(haveReason(claim.Failed, "InputRefused"), say("it is binary")))
	w.give("Secret", "mail", "tls.key", strings.Repeat("/", 200<<10))
	w.Expect(w.settle().Node("app")).To(And(haveReason(claim.Failed, "TooLarge"), say("mount Secret mail under volumes")))
	w.Expect(w.restarted()).To(BeFalse())
}

func TestAChangeToWhatAPodReadsRollsItThroughTheGates(t *testing.T) {
	for name, tc := range readers {
		t.Run(name, func(t *testing.T) {
			spec := func(bucket string) string {
				return "app: {image: x, dependsOn: [infra.b], rollout: {canary: [{percent: 50}]}, " + tc.fields + "}, jobs: {m: {when: BeforeRollout}}, infra: {b: {" + bucket + "}}"
			}
			w := newWorld(t)
			w.give(tc.kind, "mail", "k", "first")
			w.Expect(w.apply(spec(plain))).To(beIn(claim.Ready))
			secrets := len(w.List("Secret"))

			w.give(tc.kind, "mail", "unread", "a")
			w.settle()
			w.Expect(w.restarted()).To(Equal(strings.HasSuffix(name, "From")), "only envFrom reads every key")

			w.failing = []string{"infra.b"}
			w.apply(spec(versioned))
			w.give(tc.kind, "mail", "k", "second")
			w.Expect(w.settle().Node("app")).To(beIn(claim.Held))
			w.Expect(w.restarted()).To(BeFalse())

			w.failing = nil
			w.Expect(w.apply(spec(plain))).To(beIn(claim.Ready))
			w.Expect(w.did(simulate.Created, "Deployment")).To(ConsistOf("app"), "the canary")
			w.Expect(w.restarted()).To(BeTrue())
			w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty())
			w.Expect(w.List("Secret")).To(HaveLen(secrets))
		})
	}
}

func TestPromise4ADeletedOrRestoredSecretRollsNoPod(t *testing.T) {
	for name, tc := range readers {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.give(tc.kind, "mail", "k", "first")
			w.apply("app: {image: x, " + tc.fields + "}")
			w.Delete(tc.kind, "mail")
			w.settle()
			w.Expect(w.restarted()).To(BeFalse())
			w.give(tc.kind, "mail", "k", "first")
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.restarted()).To(BeFalse())
		})
	}
}

func TestPromise4AnUpgradeAddsNoChecksum(t *testing.T) {
	const spec = "app: {image: x, env: {A: $(secrets.mail.k)}, envFrom: {configs: [c]}}"
	w := newWorld(t)
	w.give("Secret", "mail", "k", "first")
	w.applyEdition(0, spec)
	w.Expect(w.apply(spec)).To(beIn(claim.Ready))
	w.Expect(w.events).To(BeEmpty())
}

func TestPromise8ASecretCannotBeGuessedFromItsReader(t *testing.T) {
	for name, tc := range readers {
		if tc.kind != "Secret" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			pods := func(uid string) string {
				w := newWorld(t)
				w.give("Secret", "mail", "k", "hunter2")
				w.Put(simulate.With(w.Get("Secret", "mail"), uid, "metadata", "uid"))
				w.Expect(w.apply("app: {image: x, " + tc.fields + "}")).To(beIn(claim.Ready))
				return asJSON(w.object("app")["spec"])
			}
			NewWithT(t).Expect(pods("a")).To(And(Equal(pods("a")), Not(Equal(pods("b"))), Not(ContainSubstring("hunter2"))))
		})
	}
}

func TestPromise9AClaimReadsNoSecretOfAnother(t *testing.T) {
	for _, text := range []string{"$(secrets.%.P)", "a$(secrets.%.P)"} {
		w := newWorld(t)
		w.apply("app: {image: x, env: {P: $(infra.db.password)}}, infra: {" + database + "}")
		secret := w.object("app").List("spec", "template", "spec", "containers")[0].List("env")[0].Text("valueFrom", "secretKeyRef", "name")
		w.put("other", "app: {image: x, env: {A: '"+strings.Replace(text, "%", secret, 1)+"'}}")
		_, err := w.Settle("other", false)
		w.Expect(err).NotTo(HaveOccurred())
		w.Expect(w.Status("other").Node("app")).To(haveReason(claim.Failed, "InputRefused"))
		w.Expect(w.Objects("other", "app")).To(BeEmpty())
	}
}

func TestPromise9APodNamesNoSecretOfAnother(t *testing.T) {
	const job = "jobs: {j: {image: x, "
	for name, tc := range map[string]struct{ id, spec string }{
		"Volume":      {"app", "app: {image: x, volumes: {v: {mountPath: /v, secret: %}}}"},
		"PullSecret":  {"app", "app: {image: x, imagePullSecrets: [%]}"},
		"StatefulSet": {"app", "app: {image: x, envFrom: {secrets: [%]}, volumes: {v: {mountPath: /v, perPod: {size: 1Gi}}}}"},
		"Job":         {"jobs.j", job + "when: Once, env: {A: $(secrets.%.value)}}}"},
		"CronJob":     {"jobs.j", job + "schedule: '@daily', initContainers: {i: {envFrom: {secrets: [%]}}}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("infra: {key: {random: {}}}")
			w.give("Secret", "own", "value", "a")
			naming := func(secret string) claim.NodeStatus {
				w.put("other", strings.Replace(tc.spec, "%", secret, 1))
				_, err := w.Settle("other", false)
				w.Expect(err).NotTo(HaveOccurred())
				return w.Status("other").Node(tc.id)
			}
			w.Expect(naming(w.object("infra.key").Ref().Name)).To(haveReason(claim.Failed, "InputRefused"))
			w.Expect(w.Objects("other", tc.id)).To(BeEmpty())
			w.Expect(naming("own")).To(beIn(claim.Ready))
		})
	}
}
