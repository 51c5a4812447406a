package compat_test

import (
	"cmp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/authoring/compat"
)

func TestCompareTenants(t *testing.T) {
	tenants := func(text string) version { return version{env: "tenants: " + text} }
	const at = "environments.prod.tenants."
	for name, tc := range map[string]struct {
		from, to version
		level    compat.Level
		want     string
	}{
		"a required value":  {version{}, tenants(`values: a: label: "a"`), compat.Breaking, at + "values.a: is now required"},
		"an optional value": {version{}, tenants(`values: a: {label: "a", optional: true}`), compat.Changing, at + "values.a: is now read"},
		"a moved value":     {tenants(`values: a: label: "a"`), tenants(`values: a: annotation: "a"`), compat.Breaking, at + "values.a: moves"},
		"a removed value":   {tenants(`values: a: label: "a"`), version{}, compat.Breaking, at + "values.a: is removed"},
		"a required label":  {version{}, tenants(`labels: a: {}`), compat.Breaking, at + "labels.a: is now required"},
		"a dropped label":   {tenants(`labels: a: {}`), version{}, compat.Changing, at + "labels.a: changes"},
		"fewer hosts":       {tenants(`hosts: ["*.test"]`), tenants(`hosts: ["*.{namespace}.test"]`), compat.Breaking, at + "hosts: no longer has"},
		"more hosts":        {tenants(`hosts: ["*.{namespace}.test"]`), tenants(`hosts: ["*.test"]`), "", ""},
		"a checked range":   {version{params: "x?: string"}, version{params: "x?: string", typ: "ranges: x: routed: true"}, compat.Breaking, "types.t: has a new rule"},
		"a catch-all":       {version{}, version{top: `environments: all: namespaces: ["*"]`}, compat.Compatible, "environments.all: is new"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			worst := cmp.Or(compat.Compare(tc.from.load(g), tc.to.load(g))...)
			g.Expect(worst.Level).To(Equal(tc.level), "%+v", worst)
			g.Expect(worst.Path + ": " + worst.Message).To(HavePrefix(tc.want))
		})
	}
}
