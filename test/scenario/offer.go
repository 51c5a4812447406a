package scenario

import (
	"sync"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/packaging/install"
)

// offering lets Crossplane make a revision of one offer before the next overwrites the Composition.
var offering sync.Mutex

// Offer packages a catalog as a revision of the Composition, in a channel of this tenant's own, and gives Crossplane
// the rights that it needs. It returns the spec.crossplane by which a claim uses it. The XRD stays the built-in one.
func (n *Tenant) Offer(files catalog.Files, environment string) string {
	n.T.Helper()
	c, err := catalog.Load(files)
	n.Expect(err).NotTo(HaveOccurred())
	generated, err := install.Generate(c, install.Options{Files: files, Environment: environment, Channel: n.Namespace})
	n.Expect(err).NotTo(HaveOccurred())
	var role resource.Object
	n.Expect(yaml.Unmarshal(generated.Files["rbac/crossplane.yaml"], &role)).To(Succeed())
	role.Set("purlin:"+n.Namespace, "metadata", "name")
	text, err := yaml.Marshal(role)
	n.Expect(err).NotTo(HaveOccurred())
	n.Apply("%s", text)

	offering.Lock()
	defer offering.Unlock()
	n.Apply("%s", generated.Files["configuration/composition.yaml"])
	revision := schema.FromAPIVersionAndKind("apiextensions.crossplane.io/v1", "CompositionRevision")
	n.Eventually(func() []string {
		return Names(n.List(revision, client.MatchingLabels{install.LabelChannel: n.Namespace}))
	}).ShouldNot(BeEmpty())
	return "{compositionRevisionSelector: {matchLabels: {" + install.LabelChannel + ": " + n.Namespace + "}}}"
}
