//go:build e2e

package modules

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/tools"
)

// expectPolicyAllows holds the manual's policy for a runner to the calls that the provider has made.
func expectPolicyAllows(t *testing.T, called []string) {
	t.Helper()
	g := NewWithT(t)
	text, err := os.ReadFile(filepath.Join(tools.Root(), "docs/runner-policy.json"))
	g.Expect(err).NotTo(HaveOccurred())
	var policy struct{ Statement []struct{ Action []string } }
	g.Expect(json.Unmarshal(text, &policy)).To(Succeed())
	allowed := []string{"sts:GetCallerIdentity"} // Anyone may.
	for _, s := range policy.Statement {
		allowed = append(allowed, s.Action...)
	}
	without := func(all, some []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(action string) bool { return slices.Contains(some, action) })
	}
	g.Expect(called).NotTo(BeEmpty())
	t.Log("Allowed, and not called here:", without(allowed, called))
	g.Expect(without(called, allowed)).To(BeEmpty(), "docs/runner-policy.json lacks these")
}
