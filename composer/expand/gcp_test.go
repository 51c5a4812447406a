package expand_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
)

func TestGoogleCloudTakesATenantsLabels(t *testing.T) {
	const long = "a-rather-long-department.of-a-rather-long-company.example/cost-centre"
	files, err := catalog.ReadFiles(os.DirFS("../../examples/gcp"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	files["tenants.cue"] = `package catalog
		environments: default: tenants: labels: {for key in ["acme.example/Owner", "acme.example/owner", "purlin-claim", "1st", "` + long + `"] {(key): optional: true}}`
	c, err := catalog.Load(files)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for name, tc := range map[string]struct {
		labels  map[string]string
		problem string
	}{
		"Mapped":     {labels: map[string]string{"acme.example/Owner": "Team.A"}},
		"Clash":      {map[string]string{"acme.example/Owner": "a", "acme.example/owner": "b"}, "acme.example/Owner and acme.example/owner would both be acme_example_owner"},
		"PurlinsOwn": {map[string]string{"purlin-claim": "a"}, "would both be purlin-claim"},
		"NoLetter":   {map[string]string{"1st": "a"}, "must start with a letter"},
		"TooLong":    {map[string]string{long: "a"}, "at most 63 characters"},
	} {
		t.Run(name, func(t *testing.T) {
			g, cl := NewWithT(t), newClaim(t, app("access: {b: read}")+"infra: {b: {bucket: {}}, q: {queue: {}}, db: {postgres: {}}, r: {redis: {}}}")
			cl.Tenant = &claim.Tenant{Labels: tc.labels}
			expanded, err := expand.Claim(c, cl, "")
			if tc.problem != "" {
				g.Expect(err).To(MatchError(ContainSubstring(tc.problem)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			for _, id := range []string{"infra.b", "infra.q", "infra.db", "infra.r", "identity"} {
				g.Expect(variables(rendered(expanded, id, "Terraform"))["labels"]).To(Equal(map[string]any{
					"acme_example_owner": "team_a", "purlin-claim": "shop", "purlin-namespace": "team-prod",
				}), id)
			}
		})
	}
}
