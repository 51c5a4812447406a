//go:build e2e

package liqo

import (
	"bytes"
	"compress/gzip"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
)

// Marker is in each Secret that must stay home, and Control in the one that must not.
const (
	Marker  = "marker-that-stays-home"
	Control = "marker-that-may-leave"
)

// markedKinds matches the name of each kind of Secret that is for Terraform alone.
var markedKinds = map[string]string{
	"state": `^tfstate-`, "plan": `^tfplan-`, "inputs": `-inputs-`, "outputs": `-outputs$`, "fuse": `-fuse-`,
	"certificate": `^terraform-runner\.tls`, "credentials": `^cloud$`, "kubeconfig": `^admin$`,
}

var markedCatalog = catalog.Files{"catalog.cue": `package platform

import "purlin.dev/std"

std.#Catalog
workloads: std.workloads
types: std.types
environments: edge: {std.environments.default, types: ["module", "peering"], runner: secrets: ["cloud"]}
`}

// PlantMarkers offloads a namespace, and gives it each kind of Secret that is for Terraform alone. It also makes one,
// with Control, for a job that may leave. It returns the claim, and the names that the others have ever had.
func PlantMarkers(n *scenario.Tenant) (c *scenario.Claim, private []string) {
	n.T.Helper()
	n.PublishModules(scenario.Path("test/liqo/testdata/modules"))
	for name, key := range map[string]string{"cloud": "TOKEN", "admin": "kubeconfig"} {
		n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s: %s}}`, name, key, Marker)
	}
	n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {text: %s}}`, Control)
	// The stand-in for tofu-controller makes no certificate.
	n.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: terraform-runner.tls-1, labels: {infra.contrib.fluxcd.io/terraform: "true"}}, stringData: {ca.key: %s}}`, Marker)
	c = n.Claim("marked", `
crossplane: %s
offloading: {deletionPolicy: Delete}
infra:
  peer: {peering: {kubeconfigSecret: admin, context: admin}}
  seed:
    module: {source: modules, path: secret, variables: {text: %s}, outputs: {text: {sensitive: true}}}
  echo:
    deletionPolicy: Delete
    module: {source: modules, path: secret, outputs: {text: {sensitive: true}}}
    inputs: {text: $(infra.seed.text)}
jobs:
  away: {image: "job:1", schedule: "0 0 29 2 *", env: {A: "a:$(secrets.own.text)"}, placement: {strategy: Remote}}
  here: {image: "job:1", schedule: "0 0 29 2 *", env: {A: $(infra.echo.text)}}
`, n.Offer(markedCatalog, "edge"), Marker)
	c.Await(claim.Ready)
	c.AwaitRest("")

	for kind, pattern := range markedKinds {
		matches, found := regexp.MustCompile(pattern).MatchString, false
		for _, change := range n.History(scenario.Beginning) {
			if name := change.Object.Ref().Name; change.Is(scenario.Secret, "") && matches(name) {
				// A fuse has a fixed text.
				private, found = append(private, name), found || kind == "fuse" || Holds(change.Object, Marker)
			}
		}
		n.Expect(found).To(gomega.BeTrue(), "no %s has the marker", kind)
	}
	slices.Sort(private)
	return c, slices.Compact(private)
}

// Holds reports whether a Secret has a text in its data, zipped or not.
func Holds(secret resource.Object, text string) bool {
	for key := range secret.Map("data") {
		value, _ := secret.SecretValue(key)
		if r, err := gzip.NewReader(strings.NewReader(value)); err == nil {
			if plain, _ := io.ReadAll(r); bytes.Contains(plain, []byte(text)) {
				return true
			}
		}
		if strings.Contains(value, text) {
			return true
		}
	}
	return false
}
