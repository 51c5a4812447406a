package standin_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/standin"
)

// The rule exists twice, in Go and in the modules' hook, and the two must agree.
func TestSelectors(t *testing.T) {
	const long = "a-long-namespace-with-a-long-claim-in-it"
	cases := map[string]struct {
		selector, name string
		want           bool
	}{
		"the whole name":            {"ns-shop-db-1a2b3c", "ns-shop-db-1a2b3c", true},
		"the name without its hash": {"ns-shop-db", "ns-shop-db-1a2b3c", true},
		"a shorter key":             {"ns-shop-db", "ns-shop-db2-1a2b3c", false},
		"a longer key":              {"ns-shop-db2", "ns-shop-db-1a2b3c", false},
		"the claim alone":           {"ns-shop", "ns-shop-db-1a2b3c", false},
		"a name that was cut":       {long + "-database", long + "-da-1a2b3c", true},
		"another name that was cut": {long + "-assets", long + "-da-1a2b3c", false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(standin.Event{Name: tc.name}.Of(tc.selector)).To(Equal(tc.want))

			home := t.TempDir()
			cloud, err := standin.NewCloud(home)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(cloud.FailApplies(tc.selector, "refused")).To(Succeed())
			hook := exec.CommandContext(t.Context(), "sh", filepath.Join(standin.Modules(), "cloud", "hook.sh"), "apply")
			hook.Env = append(hook.Environ(), "HOME="+home, "NAME="+tc.name, "INSTANCE=1", "CHANGE=1", "CHANGES=1", "DIGEST=1", `EVENT={"name":"`+tc.name+`"}`)
			out, err := hook.CombinedOutput()
			g.Expect(err != nil && string(out) == "refused").To(Equal(tc.want), "the hook said %q", out)
			g.Expect(cloud.Exists(tc.name)).To(Equal(!tc.want))
		})
	}
}
