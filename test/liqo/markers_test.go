//go:build e2e

package liqo

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func noMarkerReachesAPeer(n *scenario.Tenant) {
	c, private := PlantMarkers(n)

	const mark = `{apiVersion: v1, kind: Secret, metadata: {name: %s, annotations: {liqo.io/allow-reflection: "yes"}}}`
	for _, name := range private {
		n.Expect(try(n, mark, name)).To(forbidden("is for Terraform alone"), name)
	}
	n.Expect(try(n, mark, "own")).To(Succeed())
	n.Expect(try(n, `{apiVersion: v1, kind: ConfigMap, metadata: {name: tfplan-a, annotations: {liqo.io/allow-reflection: "true"}}}`)).To(forbidden("is for Terraform alone"))

	// Text that a claim reads from a Secret lands in one that is marked.
	c.Edit(`jobs: {away: {env: {A: "a:$(secrets.admin.kubeconfig)"}}}`)
	c.Expect(c.AwaitNode("jobs.away", claim.Failed, unsafe).Message).To(ContainSubstring("the Secret admin"))

	for _, id := range []string{"milan", "ohio"} {
		sent := func(text string) (names []string) {
			for _, change := range n.History(scenario.Beginning) {
				name := "Secret/" + change.Object.Ref().Name
				if slices.Contains(liqo.Received(n.Namespace, id), name) && change.Is(scenario.Secret, "") && Holds(change.Object, text) {
					names = append(names, name)
				}
			}
			return names
		}
		n.Eventually(sent).WithArguments(Control).ShouldNot(BeEmpty())
		n.Expect(sent(Marker)).To(BeEmpty())
		for _, name := range private {
			n.Expect(liqo.Received(n.Namespace, id)).NotTo(ContainElement("Secret/" + name))
		}
	}
}
