package docs_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheIdentitiesInTheManualRollOut(t *testing.T) {
	const (
		catalog = `package catalog
			import "purlin.dev/std"
			std.#Catalog
			workloads: service: std.workloads.service
			environments: dev: {namespaces: ["*"], values: workloadPool: "p.svc.id.goog"}
			types: bucket: {module: {source: "purlin-modules", path: "bucket"}, outputs: name: {}}
			`
		claim = `{apiVersion: platform.purlin.dev/v1alpha1, kind: AppWithInfra, metadata: {name: shop},
			spec: {app: {image: "shop:1", access: {files: read}}, infra: {files: {bucket: {}}}}}`
	)
	examples := blocks("cue", read(t, filepath.Join(root, "docs/clouds.md")))
	example := func(has string) string {
		return examples[slices.IndexFunc(examples, func(block string) bool { return strings.Contains(block, has) })]
	}
	for name, tc := range map[string]struct{ has, renders string }{
		"Objects": {"IAMPolicyMember", "member: serviceAccount:p.svc.id.goog[default/shop]"},
		"Nothing": {"objects: {}", "example.com/role: default-shop"},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), t.TempDir()
			g.Expect(os.WriteFile(filepath.Join(dir, "catalog.cue"), []byte(catalog+example("access: read:")+example(tc.has)), 0o600)).To(Succeed())
			g.Expect(shell(dir, "purlin render - --catalog .", claim)).To(ContainSubstring(tc.renders))
			g.Expect(shell(dir, "purlin simulate - --catalog .", claim)).To(ContainSubstring("Ready"))
		})
	}
}
