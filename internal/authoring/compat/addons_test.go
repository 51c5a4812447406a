package compat_test

import (
	"cmp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/authoring/compat"
)

func TestCompareAddOns(t *testing.T) {
	addOn := func(body string) version { return version{env: "addOns: a: {" + body + "}"} }
	forJobs := func(image string) version {
		return version{env: `addOns: a: {#workload: _, if #workload.section == "jobs" {sidecars: s: image: _image}}`, top: `_image: "` + image + `"`}
	}
	network := func(routes string) version {
		return version{env: "addOns: a: std.#NetworkPolicies & {settings: {metrics: [], routes: " + routes + "}}"}
	}
	for name, tc := range map[string]struct {
		from, to version
		level    compat.Level
		want     string
	}{
		"a new one":             {version{}, addOn(""), compat.Breaking, "is new"},
		"a removed one":         {addOn(""), version{}, compat.Changing, "is removed"},
		"another label":         {addOn(`labels: a: "1"`), addOn(`labels: a: "2"`), compat.Changing, "is edited"},
		"what it refers to":     {forJobs("s:1"), forJobs("s:2"), compat.Changing, "is edited"},
		"another setting":       {network("[]"), network("[{podSelector: {}}]"), compat.Changing, "is edited"},
		"one more section":      {addOn(""), addOn(`sections: ["app", "infra"]`), compat.Breaking, "now also applies to infra"},
		"no manifests any more": {addOn(`manifests: "Allow"`), addOn(""), compat.Breaking, "no longer allows manifests"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			from := tc.from.load(g)
			g.Expect(compat.Compare(from, tc.from.load(g))).To(BeEmpty())
			worst := cmp.Or(compat.Compare(from, tc.to.load(g))...)
			g.Expect(worst.Level).To(Equal(tc.level), "%+v", worst)
			g.Expect(worst.Path + ": " + worst.Message).To(HavePrefix("environments.prod.addOns.a: " + tc.want))
		})
	}
}
