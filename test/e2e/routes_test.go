//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

var routesCatalog = catalog.Files{"catalog.cue": `package platform

import "purlin.dev/std"

std.#Catalog
workloads: std.workloads
types: bucket: std.types.bucket
environments: [string]: values: std.environments.default.values
environments: ingress: routes: {className: "nginx", clusterIssuer: "acme", annotations: "example.com/tier": "edge"}
environments: gateway: routes: {kind: "Gateway", gateway: namespace: "edge"}
`}

func TestRouteWaitsForItsGateway(t *testing.T) {
	n := newTenant(t, "gateway")
	installHTTPRoute(n)
	c := n.Claim("web", `
crossplane: %s
app: {image: "web:1", port: 8080, routes: {web: {host: web.example.com}}}
`, n.Offer(routesCatalog, "gateway"))
	kind := schema.FromAPIVersionAndKind(gatewayv1.GroupVersion.String(), "HTTPRoute")
	c.AwaitStatus("the route", func(s claim.Status) bool {
		return strings.Contains(s.Message, "waits for its Gateway to accept HTTPRoute web-web")
	})

	// No Gateway controller runs, so the test answers for it.
	answer := func(status, message string) {
		route := c.One(kind, "app")
		patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, `status: {parents: [{parentRef: {name: gateway}, controllerName: example.com/stand-in, conditions: [
  {type: Accepted, status: %q, reason: StandIn, message: %q, observedGeneration: %d, lastTransitionTime: "2020-01-01T00:00:00Z"}]}]}`, status, message, route.Generation()))
		c.Expect(err).NotTo(HaveOccurred())
		c.Expect(plane.Client.Status().Patch(t.Context(), scenario.Unstructured(route), client.RawPatch(types.MergePatchType, patch))).To(Succeed())
	}
	answer("False", "no listener has that host")
	c.Expect(c.AwaitNode("app", claim.Progressing, "RouteRefused").Message).To(ContainSubstring("no listener has that host"))
	answer("True", "")
	c.Await(claim.Ready)
}
