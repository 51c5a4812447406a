package expand_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/edition"
	"github.com/purlin-dev/purlin/composer/resource"
)

var kubeletSyntax = regexp.MustCompile(`\$\$|\$\([^)]*\)|\$[^\x00-\x7f]`)

// expanded reads text as the kubelet does.
func expanded(text string, env map[string]string) string {
	return kubeletSyntax.ReplaceAllStringFunc(text, func(m string) string {
		switch value, ok := env[strings.TrimSuffix(m[2:], ")")]; {
		case m == "$$":
			return "$"
		case m[1] != '(':
			return "garbled"
		case ok:
			return value
		}
		return m
	})
}

// seen returns what the processes of a node's pod get from each field that has a last word or the variable V.
func seen(g *WithT, n *graph.Node, output string) map[string]string {
	var pod resource.Object
	secret := map[string]string{}
	for _, o := range n.Objects {
		manifest, data, err := composer.Fill(o, func(string, string) json.RawMessage { return asJSON(output) })
		g.Expect(err).NotTo(HaveOccurred())
		if o.Key == "env" {
			secret = data
		} else if template := edition.PodTemplate(manifest); template != nil {
			pod = template.Map("spec")
		}
	}
	got := map[string]string{}
	for _, c := range append(pod.List("initContainers"), pod.List("containers")...) {
		env, static := map[string]string{}, map[string]string{}
		for _, e := range c.List("env") {
			value := expanded(e.Text("value"), env)
			if key := e.Text("valueFrom", "secretKeyRef", "key"); key != "" {
				g.Expect(secret).To(HaveKey(key))
				value = secret[key]
			}
			env[e.Text("name")], static[e.Text("name")] = value, e.Text("value")
		}
		got[c.Text("name")+" env"] = env["V"]
		for _, field := range []string{"command", "args"} {
			got[c.Text("name")+" "+field] = expanded(c[field].([]any)[0].(string), env)
		}
		if words, ok := c.Get("livenessProbe", "exec", "command").([]any); ok {
			got["probe"] = expanded(words[0].(string), static)
		}
	}
	return got
}

func TestPromise11AProcessSeesTextAsItIsWritten(t *testing.T) {
	const output, other = "o$$u$(W)t$", "a$$b"
	cases := map[string]struct{ written, want string }{
		"OneDollar":          {"pa$word $ ${HOME} $", "pa$word $ ${HOME} $"},
		"Dollars":            {"pa$$word $$$ $$$$", "pa$$word $$$ $$$$"},
		"BeforeUnicode":      {"$é $€", "$é $€"},
		"Shell":              {"$(date +%s) $$(echo $$) $(", "$(date +%s) $$(echo $$) $("},
		"Variable":           {"<$(W)> $(UNSET)", "<" + other + "> $(UNSET)"},
		"VariableInShell":    {"$(echo $(W))", "$(echo " + other + ")"},
		"EscapedVariable":    {"$$(W) $$$(W)", "$(W) $" + other},
		"EscapedReference":   {"$$(a.b)", "$(a.b)"},
		"Output":             {"$(infra.b.name)", output},
		"DollarsAndOutput":   {"$$ $$$(infra.b.name)(W) $$(W)", "$$ $" + output + "(W) $(W)"},
		"VariableAndOutputs": {"$$ $(infra.b.name)$(W)/$(W)$(infra.b.arn|json)", "$$ " + output + other + "/" + other + `"` + output + `"`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			text := string(asJSON(tc.written))
			process := "command: [" + text + "], args: [" + text + "], env: {V: " + text + ", W: '" + other + "', a.b: taken}"
			pod := process + ", sidecars: {s: {" + process + "}}, initContainers: {i: {" + process + "}}"
			probe, fields := ", probes: {liveness: {command: ["+text+"]}}", 10
			if strings.Contains(text, "infra.") {
				probe, fields = "", 9 // A probe takes no reference.
			}
			all := mustExpand(t, builtin(t), app(pod+probe)+"jobs: {j: {when: Once, "+pod+"}, c: {schedule: '@daily', "+pod+"}}, "+bucket)
			for id, count := range map[string]int{"app": fields, "jobs.j": 9, "jobs.c": 9} {
				got := seen(g, all.Node(id), output)
				g.Expect(got).To(HaveLen(count))
				for where, text := range got {
					g.Expect(text).To(Equal(tc.want), id+": "+where)
				}
			}
		})
	}
}

func TestPromise8ASensitiveValueBesideAVariableStaysInTheSecret(t *testing.T) {
	g := NewWithT(t)
	all := mustExpand(t, builtin(t), app("env: {URL: 'u:$(infra.db.password)@$(HOST)/db'}, rollout: {canary: [{percent: 50}]}")+"infra: {db: {postgres: {subnetIds: [a, b]}}}")
	g.Expect(rendered(all, "app", "Secret")["stringData"]).To(Equal(map[string]any{"1.URL": "u:$(infra.db.password)@"}))
	for _, manifest := range []string{string(asJSON(rendered(all, "app", "Deployment"))), all.Node("app").Stages[0].Objects[0].Manifest} {
		g.Expect(manifest).To(And(ContainSubstring(`"$(PURLIN_1_URL)$(HOST)/db"`), Not(ContainSubstring("password"))))
	}
}

func TestPromise10AStoppingPodDrains(t *testing.T) {
	cases := map[string]struct {
		fields       string
		sleep, grace int64
	}{
		"ByDefault":       {"port: 80", 5, 35},
		"OnTopOfTheGrace": {"port: 80, terminationGracePeriodSeconds: 0", 5, 5},
		"Given":           {"port: 80, rollout: {drain: 1.5s}", 2, 32},
		"GivenWithGrace":  {"terminationGracePeriodSeconds: 60, rollout: {drain: 1m}", 60, 120},
		"Off":             {"port: 80, rollout: {drain: 0s}", 0, 0},
		"NoPorts":         {"", 0, 0},
		"Recreate":        {"port: 80, rollout: {strategy: Recreate}", 0, 0},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			deployment := rendered(mustExpand(t, builtin(t), app(tc.fields)), "app", "Deployment")
			g.Expect(container(deployment).Int("lifecycle", "preStop", "sleep", "seconds")).To(Equal(tc.sleep))
			g.Expect(deployment.Int("spec", "template", "spec", "terminationGracePeriodSeconds")).To(Equal(tc.grace))
		})
	}
}

func TestServicePort(t *testing.T) {
	g := NewWithT(t)
	all := mustExpand(t, builtin(t), app("ports: {http: {port: 8080, servicePort: 80, appProtocol: http}}, routes: {r: {host: a.example}}"))
	g.Expect(asJSON(rendered(all, "app", "Service").Get("spec", "ports"))).To(MatchJSON(`[{"name": "http", "port": 80, "targetPort": "http", "protocol": "TCP", "appProtocol": "http"}]`))
	g.Expect(container(rendered(all, "app", "Deployment")).List("ports")[0].Int("containerPort")).To(BeEquivalentTo(8080))
	g.Expect(string(asJSON(rendered(all, "app", "Ingress")))).To(ContainSubstring(`"port":{"number":80}`))

	expectRefusals(t, builtin(t), map[string]refusal{
		"Taken": {app("ports: {a: {port: 1, servicePort: 2}, b: {port: 2}}"), "ports.a.servicePort: the Service offers another port on that number"},
	})
}
