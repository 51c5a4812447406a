//go:build e2e

package platform

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/authoring/catalogtest"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
	"github.com/purlin-dev/purlin/test/tools"
)

// There is no network here, so this also shows that the check needs no provider.
func TestOpenTofuChecksValues(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	tofu, err := tools.Path(t.Context(), "tofu")
	g.Expect(err).NotTo(HaveOccurred())

	dir := copyCatalog(g, t.TempDir())
	g.Expect(os.Mkdir(filepath.Join(dir, "modules/strict"), 0o755)).To(Succeed())
	write(g, filepath.Join(dir, "modules/strict/main.tf"), `
locals { zones = ["a"] }
variable "cidr" {
  validation {
    condition     = can(cidrhost(var.cidr, 0))
    error_message = "That is no range."
  }
}
variable "zone" {
  validation {
    condition     = contains(local.zones, var.zone)
    error_message = "That is no zone."
  }
}
variable "wired" { type = list(number) }`)
	write(g, filepath.Join(dir, "modules/strict/more.tf.json"), `{"variable": {"ports": {"type": "list(number)"}}}`)
	write(g, filepath.Join(dir, "strict.cue"), `package catalog
types: strict: {
	#params: wired!: [...int] @var()
	vars: {cidr: "10.0.0.0", zone: "${a}", ports: "80"}
	module: {source: "modules", path: "strict"}
}`)
	files, err := catalog.ReadFiles(os.DirFS(dir))
	g.Expect(err).NotTo(HaveOccurred())
	c, err := catalog.Load(files)
	g.Expect(err).NotTo(HaveOccurred())

	checks, err := catalogtest.Run(t.Context(), catalogtest.Options{Catalog: c, Modules: modules.Finder{Catalog: dir}, Terraform: tofu})
	g.Expect(err).NotTo(HaveOccurred())
	var failed []catalogtest.Check
	g.Expect(checks).To(ContainElement(HaveField("Status", catalogtest.Failed), &failed))
	g.Expect(failed).To(ConsistOf(And(HaveField("Subject", "module modules/strict"), HaveField("Messages", ConsistOf(
		HaveSuffix("strict/main.tf:3:1: type strict in prod: cidr: Invalid value for variable: That is no range."),
		MatchRegexp("strict/more.tf.json:1:[0-9]+: type strict in prod: ports: .*list of number required"),
	)))))

	write(g, filepath.Join(dir, "modules/strict/port.tf"), "variable \"port\" {\n  type    = number\n  default = \"http\"\n}\n")
	g.Expect(catalogtest.Run(t.Context(), catalogtest.Options{Catalog: c, Modules: modules.Finder{Catalog: dir}, Terraform: tofu})).To(ContainElement(
		HaveField("Messages", ConsistOf(ContainSubstring("strict/port.tf:1:1: type strict in prod: port: Invalid default value")))))
}
