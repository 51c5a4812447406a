//go:build e2e

package platform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/packaging/install"
	"github.com/purlin-dev/purlin/internal/packaging/oci"
	"github.com/purlin-dev/purlin/test/scenario"
)

// The tests in this file replace the Configuration, so they do not run in parallel. Neither touches the stable channel.

const notebook = `
app: {image: "example.com/diary:1.0.0", env: {TITLE: $(infra.book.fullTitle)}}
infra: {book: {notes: {displayName: Diary}, deletionPolicy: Delete}}`

func notebooks(t *testing.T, namespace string) *scenario.Tenant {
	return fromRegistry(scenario.NewTenant(t, plane, namespace), "modules")
}

func copyCatalog(g Gomega, to string) string {
	g.Expect(os.CopyFS(to, os.DirFS(catalogDir))).To(Succeed())
	return to
}

func write(g Gomega, path, text string) {
	g.Expect(os.WriteFile(path, []byte(text), 0o644)).To(Succeed())
}

func TestSecondVersionReachesOnlyItsChannel(t *testing.T) {
	n := notebooks(t, "two-staging")
	early, late := n.Claim("early", notebook), n.Claim("late", notebook)
	early.Settle()
	late.Settle()
	moduleOf := func(c *scenario.Claim) string {
		return c.One(scenario.Terraform, "infra.book").Text("status", "lastAttemptedRevision")
	}
	first := moduleOf(early)

	next := copyCatalog(n, t.TempDir())
	write(n, filepath.Join(next, "thicker.cue"), "package catalog\ntypes: notes: #defaults: pageCount: 20\n")
	write(n, filepath.Join(next, "modules/notes/margin.tf"), `resource "terraform_data" "margin" {}`)
	n.Expect(purlin(n, "catalog", "diff", reference(install.ConfigurationName, firstTag), next)).To(And(
		ContainSubstring("its default changes from 10 to 20"), ContainSubstring("modules/notes: is edited (margin.tf)")))
	purlin(n, "package", "--catalog", next, "--out", t.TempDir(), "--channel", "canary", "--registry", platform, "--tag", "v1.1.0", "--function", "none", "--push")
	installConfiguration(n, "v1.1.0", "canary")

	early.Edit(follow("canary"))
	eventually(n, func() int64 { return early.One(scenario.Deployment, "app").Generation() }).Should(BeEquivalentTo(2))
	early.Settle()
	n.Expect(early.Env("app")).To(HaveKeyWithValue("TITLE", "Diary, 20 pages"))

	// The newest revision is the canary's, and neither an old claim nor a new one takes it.
	fresh := n.Claim("fresh", notebook)
	fresh.Await(claim.Ready)
	late.Reconcile()
	for _, c := range []*scenario.Claim{late, fresh} {
		n.Expect(c.Object().Text("spec", "crossplane", "compositionRevisionRef", "name")).To(Equal(revision(n, install.DefaultChannel).Ref().Name))
		n.Expect(c.Env("app")).To(HaveKeyWithValue("TITLE", "Diary, 10 pages"))
		n.Expect(moduleOf(c)).To(Equal(first))
	}
	n.Expect(moduleOf(early)).To(And(HavePrefix("sha256:"), Not(Equal(first))))
}

func TestBrokenCatalogHoldsEveryClaim(t *testing.T) {
	n := notebooks(t, "broken-staging")
	claims := []*scenario.Claim{n.Claim("one", notebook), n.Claim("two", notebook)}
	generations := map[string]int64{}
	for _, c := range claims {
		c.Settle()
		generations[c.Name] = c.One(scenario.Terraform, "infra.book").Generation()
	}

	// purlin package refuses a broken catalog, so this one is broken afterwards.
	stream := read(n, packageDir, "configuration/crossplane.yaml") + read(n, packageDir, "configuration/definition.yaml") +
		strings.NewReplacer("std.workloads", "std.workloads}", ": "+install.DefaultChannel+"\n", ": broken\n").
			Replace(read(n, packageDir, "configuration/composition.yaml"))
	artifact, err := oci.Configuration([]byte(stream))
	n.Expect(err).NotTo(HaveOccurred())
	n.Expect(artifact.Push(t.Context(), reference(install.ConfigurationName, "v1.2.0"))).Error().NotTo(HaveOccurred())
	installConfiguration(n, "v1.2.0", "broken")

	n.Watch(scenario.ServiceAccount)
	mark := n.Mark()
	for _, c := range claims {
		c.Edit(follow("broken"))
	}
	for _, c := range claims {
		n.Expect(c.Await(claim.Invalid).Message).To(ContainSubstring("catalog.cue:"))
		c.Reconcile()
		c.AwaitCondition("Ready", "False")
		c.Edit(follow(install.DefaultChannel))
	}
	for _, c := range claims {
		c.Await(claim.Ready)
		n.Expect(c.One(scenario.Terraform, "infra.book").Generation()).To(Equal(generations[c.Name]))
	}
	for _, change := range n.History(mark) {
		n.Expect(change.Type).To(Equal(watch.Modified), "%s", change.GomegaString())
		n.Expect(change.Object.Terminating()).To(BeFalse(), "%s", change.GomegaString())
	}
}
