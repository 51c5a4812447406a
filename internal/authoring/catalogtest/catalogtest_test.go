package catalogtest_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/authoring/catalogtest"
)

func TestBuiltInTypesMatchTheirModules(t *testing.T) {
	g := NewWithT(t)
	// This offers the restricted type too, and has every value that a type passes on.
	c, err := catalog.Load(catalog.Files{"catalog.cue": `package catalog
import "purlin.dev/std"
std.#Catalog
workloads: std.workloads
for name, t in std.types if name != "module" {types: (name): t}
environments: all: std.environments.default & {
	"types": [for name, _ in std.types if name != "module" {name}]
	values: {clusterVpcId: "vpc-1", clusterCidrs: ["10.0.0.0/16"]}
}`})
	g.Expect(err).NotTo(HaveOccurred())

	checks, err := catalogtest.Run(t.Context(), catalogtest.Options{Catalog: c})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(checks).To(HaveEach(And(HaveField("Status", catalogtest.Passed), HaveField("Messages", BeEmpty()))))
	for _, module := range []string{"bucket", "identity", "network", "peering", "postgres", "queue"} {
		g.Expect(checks).To(ContainElement(HaveField("Subject", "module purlin-modules/"+module)))
	}
}
