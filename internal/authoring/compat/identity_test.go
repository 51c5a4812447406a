package compat_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/authoring/compat"
)

func TestCompareIdentities(t *testing.T) {
	const (
		module  = `module: {source: "purlin-modules", path: "identity"}`
		objects = `kinds: [{apiVersion: "v1", kind: "Service"}], objects: s: {role: "Main", manifest: {apiVersion: "v1", kind: "Service", metadata: name: "s"}}`
	)
	with := func(identity string) version {
		return version{
			typ: `access: some: [{role: "viewer", resources: ["a"]}]`,
			top: "workloads: {service: std.workloads.service, job: std.workloads.job, identity: std.#Identity & {" + identity + "}}",
		}
	}
	for name, tc := range map[string]struct {
		to    string
		level compat.Level
		want  string
	}{
		"Annotation": {module + `, accounts: app: annotations: a: "b"`, compat.Changing, `change from none to {"a":"b"}`},
		"Nothing":    {`objects: {}`, compat.Changing, "now makes nothing"},
		"Objects":    {objects, compat.Breaking, "which is refused"},
		"Problem":    {module + `, problems: "": "no"`, compat.Breaking, "access to a t is now refused"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(compat.Compare(with(module).load(g), with(tc.to).load(g))).To(ConsistOf(And(
				HaveField("Level", tc.level), HaveField("Path", "workloads.identity"), HaveField("Message", ContainSubstring(tc.want)))))
		})
	}
}
