package composer_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// named is a cache whose outputs name what its operator makes, a Secret of its own, and whatever the claim likes.
const named = `environments: e: {namespaces: ["*"], sources: modules: open: true, runner: secrets: ["cloud.keys"]}
types: cache: {
	#params: {size: *1 | int, echo: *"none" | string}
	#node: _
	kinds: [{apiVersion: "example.com/v1", kind: "Cache"}, {apiVersion: "v1", kind: "Secret"}]
	objects: c: {role: "Main", manifest: {apiVersion: "example.com/v1", kind: "Cache", metadata: name: #node.name, spec: size: #params.size}}
	objects: c: health: {healthy: "self.status.simulated", failed: "!self.status.simulated"}
	objects: s: {named: "Content", manifest: {apiVersion: "v1", kind: "Secret", metadata: name: "own", stringData: k: "size \(#params.size)"}}
	outputs: {
		given: value: "given"
		found: from: {object: "c", expr: "'gi' + 'ven'"}
		own: value: "$(object.s)"
		echo: value: #params.echo
		port: value: 1
		hidden: {sensitive: true, value: "concealed"}
	}
}`

// copied returns the one Secret or ConfigMap that a node's pods name.
func (w *world) copied(id, kind string) resource.Object {
	var found []resource.Object
	for _, o := range w.List(kind) {
		if strings.Contains(asJSON(w.object(id)["spec"]), `"`+o.Ref().Name+`"`) {
			found = append(found, o)
		}
	}
	w.Expect(found).To(HaveLen(1))
	return found[0]
}

func TestPodsTakeTheSecretThatAnOutputNames(t *testing.T) {
	for name, tc := range map[string]struct{ kind, fields string }{
		"EnvFrom":         {"Secret", "envFrom: {secrets: [$(infra.c.given)]}"},
		"NamedAtRunTime":  {"Secret", "envFrom: {secrets: [$(infra.c.found)]}"},
		"Sidecar":         {"Secret", "sidecars: {s: {envFrom: {secrets: [$(infra.c.given)]}}}"},
		"Volume":          {"Secret", "volumes: {v: {mountPath: /v, secret: $(infra.c.given)}}"},
		"Both":            {"Secret", "envFrom: {secrets: [$(infra.c.given)]}, volumes: {v: {mountPath: /v, secret: $(infra.c.given)}}"},
		"ConfigMap":       {"ConfigMap", "envFrom: {configs: [$(infra.c.given)]}"},
		"ConfigMapVolume": {"ConfigMap", "volumes: {v: {mountPath: /v, config: $(infra.c.given)}}"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := func(size string) string {
				return "app: {image: x, rollout: {canary: [{percent: 50}]}, " + tc.fields + "}, infra: {c: {cache: {size: " + size + "}}}"
			}
			w := newWorld(t)
			w.use(named)
			w.Expect(w.apply(spec("1")).Node("app")).To(And(haveReason(claim.Waiting, "InputMissing"), HaveField("Needs", ConsistOf("infra.c"))))
			w.give(tc.kind, "given", "k", "first")
			w.Expect(w.settle()).To(beIn(claim.Ready))
			first := w.copied("app", tc.kind)
			w.Expect(first["data"]).To(Equal(w.Get(tc.kind, "given")["data"]))

			w.failing = []string{"infra.c"}
			w.apply(spec("2"))
			w.give(tc.kind, "given", "k", map[string]string{"Secret": "\xff binary", "ConfigMap": "$(claim.name)"}[tc.kind])
			w.Expect(w.settle().Node("app")).To(beIn(claim.Held))
			w.Expect(w.copied("app", tc.kind)["data"]).To(Equal(first["data"]))

			w.failing = nil
			w.Expect(w.settle()).To(beIn(claim.Ready))
			w.Expect(w.did(simulate.Created, "Deployment")).To(ConsistOf("app"), "the canary")
			w.Expect(w.copied("app", tc.kind)["data"]).To(Equal(w.Get(tc.kind, "given")["data"]))
			w.Expect(w.Get(tc.kind, first.Ref().Name)).To(BeNil())
		})
	}
}

func TestWorkersAndJobsInheritASecretThatAnEntryOffers(t *testing.T) {
	spec := func(key, more string) string {
		return "app: {image: x, envFrom: {secrets: [$(infra." + key + ".own)]}}, workers: {m: {}}, jobs: {m: {when: BeforeRollout}}, infra: {" + key + ": {cache: " + more + "}}"
	}
	w := newWorld(t)
	w.use(named)
	w.Expect(w.apply(spec("c", "{}"))).To(beIn(claim.Ready))
	for _, id := range []string{"app", "workers.m", "jobs.m"} {
		value, _ := w.copied(id, "Secret").SecretValue("k")
		w.Expect(value).To(Equal("size 1"))
		w.Expect(w.node(id).Needs).To(ContainElement("infra.c"))
	}

	w.Expect(w.apply(spec("d", "{}, movedFrom: c"))).To(beIn(claim.Ready))
	w.Expect(w.restarted()).To(BeFalse())
	w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty())

	w.Expect(w.apply(spec("d", "{size: 2}, movedFrom: c"))).To(beIn(claim.Ready))
	value, _ := w.copied("workers.m", "Secret").SecretValue("k")
	w.Expect(value).To(Equal("size 2"))
	w.Expect(w.did(simulate.Created, "Job")).To(BeEmpty())
}

func TestPromise9AnOutputNamesNoSecretThatAClaimCannot(t *testing.T) {
	const module = "m: {module: {source: modules, path: m, outputs: {name: {}}}}"
	for name, secret := range map[string]func(w *world) string{
		"AState":             func(*world) string { return "tfstate-default-x" },
		"APlan":              func(*world) string { return "tfplan-default-x" },
		"Outputs":            func(*world) string { return "shop-db-0123abcd-outputs" },
		"RunnersCertificate": func(*world) string { return "terraform-runner.tls-1" },
		"RunnersCredentials": func(*world) string { return "cloud.keys" },
		"AnotherEntrys":      func(w *world) string { return w.object("infra.key").Ref().Name },
		"OneNotOffered":      func(w *world) string { return w.Objects("shop", "infra.c")[1].Ref().Name },
	} {
		for way, output := range map[string]string{"AModule": "m.name", "AParameter": "c.echo"} {
			t.Run(name+"/"+way, func(t *testing.T) {
				w := newWorld(t)
				w.use(named)
				w.apply("infra: {key: {random: {}}, c: {cache: {}}}")
				name := secret(w)
				if w.Get("Secret", name) == nil {
					w.give("Secret", name, "k", "v")
				}
				w.Output = func(resource.Object, string, bool) any { return name }
				status := w.apply("app: {image: x, envFrom: {secrets: [$(infra." + output + ")]}}, infra: {key: {random: {}}, c: {cache: {echo: " + name + "}}, " + module + "}")
				w.Expect(status).To(Or(And(beIn(claim.Invalid), say("the platform's own")), HaveField("Nodes", ContainElement(haveReason(claim.Failed, "InputRefused")))))
				w.Expect(w.Objects("shop", "app")).To(BeEmpty())
			})
		}
	}
}

func TestAnOutputThatCannotNameASecretIsRefused(t *testing.T) {
	for name, tc := range map[string]struct{ field, want string }{
		"NoSuchOutput":  {"envFrom: {secrets: [$(infra.c.gvien)]}", `did you mean "given"`},
		"NoSuchEntry":   {"envFrom: {secrets: [$(infra.x.given)]}", "there is no infra.x"},
		"NotAName":      {"envFrom: {secrets: [$(infra.c.port)]}", "not the name of a Secret"},
		"Sensitive":     {"envFrom: {secrets: [$(infra.c.hidden)]}", "is sensitive"},
		"AnotherKind":   {"envFrom: {configs: [$(infra.c.own)]}", "names a Secret, and this field takes a ConfigMap"},
		"AnotherClaims": {"envFrom: {secrets: [$(infra.r.given)]}", "is another claim's"},
		"InsideText":    {"envFrom: {secrets: [a-$(infra.c.given)]}", "the name of a Kubernetes object"},
		"APullSecret":   {"imagePullSecrets: [$(infra.c.given)]", "the name of a Kubernetes object"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(named)
			w.Expect(w.apply("app: {image: x, " + tc.field + "}, infra: {c: {cache: {}}, r: {ref: {claim: o, key: c}}}")).To(And(beIn(claim.Invalid), say(tc.want)))
		})
	}
}
