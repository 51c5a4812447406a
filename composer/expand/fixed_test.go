package expand_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestASensitiveWiringIsFixedByItsText(t *testing.T) {
	c := load(t, `types: std.types, environments: std.environments
		types: login: {
			#params: password!: string @refs(sensitive)
			replaces: password: "Refuse"
			kinds: [{apiVersion: "v1", kind: "Secret"}]
			objects: s: {role: "Main", named: "Content", manifest: {apiVersion: "v1", kind: "Secret", metadata: name: "s", stringData: p: #params.password}}
		}`)
	cidr := func(text string) string { return wire("network: {}, inputs: {cidr: '" + text + "'}") }
	for name, tc := range map[string]struct{ spec, setting, want string }{
		"Alone":       {cidr("$(infra.m.a)"), "network.cidr", `"$$(infra.m.a)"`},
		"BesidePlain": {cidr("$(infra.m.o)/$(infra.m.b|json)"), "network.cidr", `"$(infra.m.o)/$$(infra.m.b|json)"`},
		"Moved":       {strings.Replace(cidr("$(infra.m.a)"), "m: {", "m: {movedFrom: old, ", 1), "network.cidr", `"$$(infra.old.a)"`},
		"Shared":      {"infra: {m: {ref: {claim: base, key: db, type: postgres}}, x: {network: {}, inputs: {cidr: $(infra.m.password)}}}", "network.cidr", `"$$(base.infra.db.password)"`},
		"InParameter": {wire("login: {password: $(infra.m.a)}"), "login.password", `"$$(infra.m.a)"`},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(mustExpand(t, c, tc.spec).Node("infra.x").Fixed[tc.setting].Value).To(Equal(tc.want))
		})
	}
}
