package scenario

import (
	"sync"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/install"
)

// offering lets Crossplane make a revision of one offer before the next overwrites the Composition.
var offering sync.Mutex

// Offer packages a catalog as a revision of the Composition, in a channel of this tenant's own, and gives Crossplane
// the rights that it needs. It returns the spec.crossplane by which a claim uses it. The XRD stays the built-in one.
func (n *Tenant) Offer(files catalog.Files, environment string) string {
	n.T.Helper()
	const label = claim.Group + "/channel"
	c, err := catalog.Load(files)
	n.Expect(err).NotTo(HaveOccurred())
	generated, err := install.Generate(c, install.Options{Catalog: files, Environment: environment})
	n.Expect(err).NotTo(HaveOccurred())
	apply := func(file string, value string, path ...string) {
		var o resource.Object
		n.Expect(yaml.Unmarshal(generated[file], &o)).To(Succeed())
		o.Set(value, path...)
		text, err := yaml.Marshal(o)
		n.Expect(err).NotTo(HaveOccurred())
		n.Apply("%s", text)
	}

	offering.Lock()
	defer offering.Unlock()
	apply("rbac/crossplane.yaml", "purlin:"+n.Namespace, "metadata", "name")
	apply("configuration/composition.yaml", n.Namespace, "metadata", "labels", label)
	revision := schema.FromAPIVersionAndKind("apiextensions.crossplane.io/v1", "CompositionRevision")
	n.Eventually(func() []string { return Names(n.List(revision, client.MatchingLabels{label: n.Namespace})) }).ShouldNot(BeEmpty())
	return "{compositionRevisionSelector: {matchLabels: {" + label + ": " + n.Namespace + "}}}"
}
