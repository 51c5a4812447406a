package composer_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func TestARenamedParameterChangesNoObjectAndKeepsItsGuard(t *testing.T) {
	const (
		catalog = `environments: std.environments
types: t: {module: {source: "modules", path: "t"}, #params: {%s?: string @var(v) %s}, replaces: %[1]s: "Refuse"}`
		spec = "infra: {x: {t: {%s}, approval: Manual}}"
	)
	w := newWorld(t)
	w.use(fmt.Sprintf(catalog, "size", ""))
	w.apply(fmt.Sprintf(spec, "size: a"))
	w.Expect(w.approve("infra.x")).To(beIn(claim.Ready))

	w.use(fmt.Sprintf(catalog, "tier", "@renamedFrom(size)"))
	w.Expect(w.apply(fmt.Sprintf(spec, "tier: b"))).To(And(beIn(claim.Failed), say(`cannot change its t.tier from "a" to "b"`)))
	w.Expect(w.apply(fmt.Sprintf(spec, "size: a"))).To(And(
		beIn(claim.Ready), HaveField("Warnings", ConsistOf("spec.infra.x.t.size: is deprecated: it is now tier"))))
	w.Expect(w.did(simulate.Changed, "Terraform")).To(BeEmpty())
	w.Expect(w.apply(fmt.Sprintf(spec, "tier: a"))).To(And(beIn(claim.Ready), HaveField("Warnings", BeEmpty())))
	w.Expect(w.did(simulate.Changed, "Terraform")).To(BeEmpty())
}
