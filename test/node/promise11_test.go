//go:build e2e

package node

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestPromise11AProcessSeesTextAsItIsWritten(t *testing.T) {
	const output, other = "o$$u$(OTHER)t$", "a$$b"
	cases := map[string]struct{ written, want string }{
		"DOLLARS":   {"pa$$word pa$word ${HOME} $$$ $", "pa$$word pa$word ${HOME} $$$ $"},
		"UNICODE":   {"$é 5$€ \"'\\\n\t", "$é 5$€ \"'\\\n\t"},
		"SHELL":     {"$(date +%s) $$(echo $$) $(", "$(date +%s) $$(echo $$) $("},
		"VARIABLE":  {"<$(OTHER)> $(UNSET)", "<" + other + "> $(UNSET)"},
		"ESCAPED":   {"$$(OTHER) $$(a.b)", "$(OTHER) $(a.b)"},
		"OUTPUT":    {"$$ $(infra.db.host) $$(OTHER)", "$$ " + output + " $(OTHER)"},
		"BOTH":      {"$(infra.db.host)/$(OTHER)/$(UNSET)", output + "/" + other + "/$(UNSET)"},
		"FROM_SPEC": {"$(infra.db.host)@$(NAMESPACE)", output + "@text"},
	}
	process := func(port string) map[string]any {
		args, env := []string{}, map[string]string{"PORT": port, "OTHER": other, "NAMESPACE": "$(pod.namespace)"}
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			args, env[name] = append(args, cases[name].written), cases[name].written
		}
		return map[string]any{"command": append([]string{"/server"}, args...), "args": args, "env": env}
	}
	app := process("8080")
	app["image"], app["sidecars"] = server+":1", map[string]any{"side": process("9090")}
	app["ports"] = map[string]any{"http": map[string]any{"port": 8080}, "side": map[string]any{"port": 9090}}

	c := newTenant(t, "text").Claim("web", `infra: {db: {database: {}}}`)
	status := c.Await(claim.Ready)
	c.AwaitRest("")
	// No module here makes an output with dollars, so the test puts one where the module's would be.
	c.Patch(c.Get(scenario.Secret, status.Node("infra.db").Object.Name+"-outputs"), `stringData: {host: %q}`, output)
	c.Eventually(func() string { return string(c.Status().Outputs["db"]["host"]) }).Should(ContainSubstring(output))
	spec, err := json.Marshal(map[string]any{"app": app})
	c.Expect(err).NotTo(HaveOccurred())
	c.Edit("%s", spec)
	c.Await(claim.Ready)

	for _, port := range []int{8080, 9090} {
		var seen struct {
			Args []string
			Env  map[string]string
		}
		c.Eventually(func() error {
			body, err := get(address(c, port) + "/process")
			if err != nil {
				return err
			}
			return json.Unmarshal([]byte(body), &seen)
		}).Should(Succeed())
		var want []string
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			c.Expect(seen.Env).To(HaveKeyWithValue(name, cases[name].want))
			want = append(want, cases[name].want)
		}
		c.Expect(seen.Args).To(Equal(slices.Concat(want, want)), "the command's words, and then the arguments")
	}
}

// With $FAIL, the server prints that and exits, and purlin status shows its last words.
func TestPromise11AJobAndAnInitContainerSeeItToo(t *testing.T) {
	n := newTenant(t, "text-once")
	const env = `env: {OTHER: a$$b, FAIL: "pa$$word $(OTHER) $$(OTHER)"}`
	n.Claim("job", `jobs: {once: {image: "%s:1", when: Once, %s}}`, server, env)
	n.Claim("init", `app: {image: "%s:1", initContainers: {first: {%s}}}`, server, env)
	for _, name := range []string{"job", "init"} {
		n.Eventually(cluster.Run).WithArguments(t.Context(), "purlin status -n text-once "+name).Should(ContainSubstring("pa$$word a$$b $(OTHER)"))
	}
}
