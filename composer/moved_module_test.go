package composer_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

func TestThePlanDecidesWhenACatalogMovesAModule(t *testing.T) {
	const (
		catalog = `environments: std.environments
types: t: module: {source: "modules", path: %q}`
		spec = "infra: {x: {t: {}}}"
	)
	for name, tc := range map[string]struct {
		replaces bool
		want     claim.Phase
	}{
		"Harmless":  {false, claim.Ready},
		"LosesData": {true, claim.AwaitingApproval},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.use(fmt.Sprintf(catalog, "old"))
			w.Expect(w.apply(spec)).To(beIn(claim.Ready))

			w.Replaces = func(_, _ simulate.Module) bool { return tc.replaces }
			w.use(fmt.Sprintf(catalog, "new"))
			w.Expect(w.apply(spec)).To(beIn(tc.want))
			w.Expect(w.object("infra.x").Text("spec", "path")).To(HaveSuffix("new"))
		})
	}
}

func TestAClaimThatNamesAnotherModuleWaits(t *testing.T) {
	const spec = "infra: {x: {module: {source: modules, path: %s}}}"
	w := newWorld(t)
	w.Expect(w.apply(fmt.Sprintf(spec, "old"))).To(beIn(claim.Ready))
	w.Expect(w.apply(fmt.Sprintf(spec, "new"))).To(And(beIn(claim.AwaitingApproval), say("since its module changed")))
}
