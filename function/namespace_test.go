package function

import (
	"maps"
	"slices"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

const namespaceKey = "v1/Namespace:/team-a"

func TestACatalogThatReadsNoNamespaceAsksForNone(t *testing.T) {
	f := newFixture(t)
	f.Expect(f.call(settled()).GetRequirements().GetResources()).NotTo(HaveKey(namespaceKey))
}

func TestTheNamespaceComesBeforeTheGraph(t *testing.T) {
	f, req := newFixture(t), with(settled(), "spec", "app", "{image: 'hello:1', env: {ACCOUNT: $(env.account)}}")
	req.Input = inputWith(catalog.Files{"c.cue": `package c
		import "purlin.dev/std"
		std.#Catalog
		types: bucket: std.types.bucket
		workloads: std.workloads
		environments: all: {namespaces: ["*"], values: account: "fallback", tenants: values: account: annotation: "account"}`})
	answer := func(annotations string) *fnv1.RunFunctionResponse {
		req.RequiredResources[namespaceKey] = &fnv1.Resources{Items: []*fnv1.Resource{{Resource: parse("metadata: {annotations: {" + annotations + "}}")}}}
		rsp := f.call(req)
		f.Expect(statusOf(rsp).Phase).NotTo(Equal(claim.Invalid))
		f.Expect(rsp.GetRequirements().GetResources()).To(HaveKey(namespaceKey))
		return rsp
	}

	// Neither an open query nor an empty answer lets the fallback through.
	f.expectHeld(req, "has not seen yet")
	f.Expect(f.call(req).GetRequirements().GetResources()).To(HaveKey(namespaceKey))
	req.RequiredResources[namespaceKey] = &fnv1.Resources{}
	f.expectHeld(req, "has not seen yet")
	f.Expect(f.expansions.Load()).To(BeEquivalentTo(1))

	answer("account: first")
	answer("account: first, unread: changed")
	f.Expect(f.expansions.Load()).To(BeEquivalentTo(2), "only what the environment reads is in the key")
	settledOn := answer("account: second").GetRequirements().GetResources()
	f.Expect(f.expansions.Load()).To(BeEquivalentTo(3))

	// Before 2.4 each reconcile starts with no answers. The last graph then saves a call, and releases nothing.
	delete(req.RequiredResources, namespaceKey)
	f.expectHeld(req, "has not seen yet")
	f.Expect(len(settledOn)).To(BeNumerically(">", 1))
	f.Expect(slices.Collect(maps.Keys(f.call(req).GetRequirements().GetResources()))).To(ConsistOf(slices.Collect(maps.Keys(settledOn))))
}
