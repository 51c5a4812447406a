package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
)

func TestASensitiveOutputHasNoPlainAlias(t *testing.T) {
	c := load(t, `types: module: std.types.module, environments: std.environments
		types: t: {
			kinds: [{apiVersion: "v1", kind: "Service"}]
			objects: s: {role: "Main", manifest: {apiVersion: "v1", kind: "Service", metadata: name: "s"}}
			outputs: {password: sensitive: true, pw: {}, [string]: secret: {name: "s", key: "k"}}
		}`)
	module := func(outputs string) string {
		return "infra: {m: {module: {source: modules, path: m, outputs: {" + outputs + "}}}}"
	}
	const want = "spec.infra.m.module.outputs.pw: is the same value as the sensitive output password"
	expectRefusals(t, c, map[string]refusal{
		"PlainRenames":     {module("password: {sensitive: true}, pw: {name: password}"), want},
		"SensitiveRenames": {module("password: {sensitive: true, name: pw}, pw: {}"), want},
		"SameSecretKey":    {"infra: {m: {t: {}}}", "the catalog cannot expand this entry: output pw is the same value as the sensitive output password"},
	})
	mustExpand(t, c, module("password: {sensitive: true}, pw: {name: password, sensitive: true}, a: {}, b: {name: a}"))

	_, err := catalog.Load(catalog.Files{"catalog.cue": preamble + `environments: std.environments, types: t: outputs: {password: sensitive: true, pw: name: "password"}`})
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`catalog.cue:5:\d+: types.t.outputs.pw: is the same value as the sensitive output password`)))
}
