// Package drivertest helps to test a driver's rules without the engine.
package drivertest

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A HealthCase is an object at its second generation, and the verdict that it must get.
type HealthCase struct {
	// Fields holds all but the object's metadata, in YAML's flow style without the outer braces.
	Kind, Fields string
	State        health.State
	Reason       string
}

// Health checks a driver's health rules, for a release that has or has not passed before.
func Health(t *testing.T, d driver.Driver, passed bool, cases map[string]HealthCase) {
	t.Helper()
	kinds := d.ObjectKinds()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			i := slices.IndexFunc(kinds, func(k driver.ObjectKind) bool { return k.Kind.Kind == tc.Kind })
			g.Expect(i).NotTo(Equal(-1), "the driver has no rules for %s", tc.Kind)

			live := resource.Object{}
			g.Expect(yaml.Unmarshal([]byte("{"+tc.Fields+"}"), &live)).To(Succeed())
			live["apiVersion"], live["kind"], live["metadata"] = kinds[i].Kind.APIVersion, tc.Kind, map[string]any{"name": "x", "generation": 2.0}
			verdict := kinds[i].Health(&driver.Object{Ref: live.Ref(), Live: live}, passed)
			g.Expect(verdict).To(And(HaveField("State", tc.State), HaveField("Reason", tc.Reason)))
		})
	}
}
