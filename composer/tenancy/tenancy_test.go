package tenancy_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tenancy"
)

func TestHostsOf(t *testing.T) {
	for name, tc := range map[string]struct {
		route string
		want  []string
	}{
		"Ingress":   {`spec: {rules: [{host: b.example}, {}], tls: [{hosts: [a.example, b.example]}]}`, []string{"a.example", "b.example"}},
		"HTTPRoute": {`spec: {hostnames: ["*.example"], rules: [{matches: []}]}`, []string{"*.example"}},
		"Aliases":   {`metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: "A.example, b.example c.example"}}`, []string{"a.example", "b.example", "c.example"}},
		"DNS":       {`metadata: {annotations: {external-dns.alpha.kubernetes.io/hostname: a.example.}}`, []string{"a.example"}},
		"Regexp":    {`metadata: {annotations: {haproxy-ingress.github.io/server-alias-regex: a.example}}`, []string{"~a.example"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var route resource.Object
			g.Expect(yaml.Unmarshal([]byte(tc.route), &route)).To(Succeed())
			g.Expect(tenancy.HostsOf(route)).To(Equal(tc.want))
		})
	}
}

func TestOverlap(t *testing.T) {
	for name, tc := range map[string]struct {
		a, b string
		want bool
	}{
		"Same":          {"a.example", "a.example", true},
		"Siblings":      {"a.example", "b.example", false},
		"Subdomain":     {"a.example", "b.a.example", false},
		"Wildcard":      {"*.example", "a.example", true},
		"TwoLabelsDown": {"*.example", "b.a.example", true},
		"TwoWildcards":  {"*.example", "*.a.example", true},
		"ItsOwnDomain":  {"*.a.example", "a.example", false},
		"PartOfALabel":  {"*.a.example", "x.ba.example", false},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect([]bool{tenancy.Overlap(tc.a, tc.b), tenancy.Overlap(tc.b, tc.a)}).To(HaveEach(tc.want))
		})
	}
}

func TestRefuseRange(t *testing.T) {
	for name, tc := range map[string]struct {
		cidr            string
		routed          bool
		allowance, want string
	}{
		"Private":            {cidr: "10.20.0.0/16"},
		"Shared":             {cidr: "100.64.0.0/16"},
		"Public":             {cidr: "52.94.0.0/16", want: "is not a private range"},
		"BesideAPrivateOne":  {cidr: "172.32.0.0/16", want: "is not a private range"},
		"WiderThanPrivate":   {cidr: "10.0.0.0/7", want: "is not a private range"},
		"LeadingZero":        {cidr: "010.0.0.0/16", want: "is not a private range"},
		"PublicAndAllowed":   {cidr: "52.94.0.0/16", allowance: "52.94.0.0/16"},
		"RoutedWithNone":     {cidr: "10.20.0.0/16", routed: true, want: "it is allowed none"},
		"RoutedInside":       {cidr: "10.21.0.0/16", routed: true, allowance: "10.8.0.0/16, 10.20.0.0/15"},
		"RoutedAroundItsOwn": {cidr: "10.20.0.0/16", routed: true, allowance: "10.20.0.0/17", want: "allowed only 10.20.0.0/17"},
		"BadAllowance":       {cidr: "10.20.0.0/16", routed: true, allowance: "10.20/16", want: `has "10.20/16", which is no range`},
	} {
		t.Run(name, func(t *testing.T) {
			got := tenancy.RefuseRange(tc.cidr, tc.routed, tc.allowance)
			NewWithT(t).Expect(got).To(And(ContainSubstring(tc.want), WithTransform(func(s string) bool { return s == "" }, Equal(tc.want == ""))))
		})
	}
}
