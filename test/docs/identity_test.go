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
			types: bucket: {module: {source: "purlin-modules", path: "bucket"}, outputs: name: {}, access: read: [{role: "viewer", resources: ["$(self.name)"]}]}
			`
		claim = `{apiVersion: platform.purlin.dev/v1alpha1, kind: AppWithInfra, metadata: {name: shop},
			spec: {app: {image: "shop:1", access: {files: read}}, infra: {files: {bucket: {}}}}}`
	)
	identities := blocks("cue", read(t, filepath.Join(root, "docs/clouds.md")))
	for name, tc := range map[string]struct{ has, renders string }{
		"Objects": {"IAMPolicyMember", "member: serviceAccount:p.svc.id.goog[default/shop]"},
		"Nothing": {"objects: {}", "example.com/role: default-shop"},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), t.TempDir()
			identity := identities[slices.IndexFunc(identities, func(block string) bool { return strings.Contains(block, tc.has) })]
			g.Expect(os.WriteFile(filepath.Join(dir, "catalog.cue"), []byte(catalog+identity), 0o600)).To(Succeed())
			g.Expect(shell(dir, "purlin render - --catalog .", claim)).To(ContainSubstring(tc.renders))
			g.Expect(shell(dir, "purlin simulate - --catalog .", claim)).To(ContainSubstring("Ready"))
		})
	}
}
