//go:build e2e

package e2e

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/scenario"
)

// appWithBucket is the smallest claim that has a gate.
const appWithBucket = `
app:
  image: shop:1
  port: 8080
  env: {BUCKET: $(infra.assets.name)}
infra:
  assets: {bucket: {}}`

// appWithDatabase has three levels, a typed input and a sensitive output. All of it goes with the claim.
const appWithDatabase = `
app:
  image: shop:1
  env:
    PASSWORD: $(infra.db.password)
    DATABASE_URL: postgres://$(infra.db.username):$(infra.db.password|urlencode)@$(infra.db.host):$(infra.db.port)/$(infra.db.database)
infra:
  net:
    network: {cidr: 10.20.0.0/16}
    deletionPolicy: Delete
  db:
    postgres: {}
    inputs: {subnetIds: $(infra.net.subnetIds)}
    deletionPolicy: Delete`

// addGrants is a patch to appWithDatabase that adds a module with a sensitive input. It needs testdata/modules.
const addGrants = `
infra:
  grants:
    module:
      source: modules
      path: grants
      stateless: [terraform_data.login]
      outputs: {subnets: {}, login: {sensitive: true}}
    inputs: {password: $(infra.db.password), subnet_ids: $(infra.net.subnetIds)}
    deletionPolicy: Delete`

// versions returns the UID and generation of each of a claim's objects. They stay the same unless one is made, changed or deleted.
func versions(c *scenario.Claim) map[string]string {
	c.T.Helper()
	all := map[string]string{}
	for _, kind := range []schema.GroupVersionKind{
		scenario.Terraform, scenario.OCIRepository, scenario.GitRepository, scenario.Deployment, scenario.Service, scenario.Secret, scenario.Usage,
	} {
		for _, o := range c.Objects(kind, "") {
			all[o.Ref().String()] = fmt.Sprint(o.UID(), " ", o.Generation(), " ", o.Terminating())
		}
	}
	return all
}

func awaitNoObjects(c *scenario.Claim) {
	c.T.Helper()
	c.Eventually(func() map[string]string { return versions(c) }).Should(BeEmpty())
}

// A moment picks changes out of a history.
type moment struct {
	name string
	is   func(scenario.Change) bool
}

// changed is a node's object being made, or given a spec of this generation.
func changed(kind schema.GroupVersionKind, id string, generation int64) moment {
	return moment{fmt.Sprint(kind.Kind, " of ", id, " reaches generation ", generation), func(c scenario.Change) bool {
		return c.Is(kind, id) && c.Object.Generation() >= generation
	}}
}

// applied is tofu-controller having written a node's outputs after its nth successful apply. It counts the applies that
// it is shown, so it must see a history from the beginning.
func applied(id string, nth int) moment {
	var applies []string
	return moment{fmt.Sprint(id, " has ended apply ", nth), func(c scenario.Change) bool {
		apply := c.Object.Condition("Apply")
		if !c.Is(scenario.Terraform, id) || apply.Text("status") != "True" || c.Object.Condition("Ready").Text("reason") != "TerraformOutputsWritten" {
			return false
		}
		this := fmt.Sprint(apply.Int("observedGeneration"), " ", apply.Text("lastTransitionTime"))
		if !slices.Contains(applies, this) {
			applies = append(applies, this)
		}
		return slices.Index(applies, this) == nth-1
	}}
}

// deleting is the first sign of an object's deletion.
func deleting(o resource.Object) moment {
	return moment{o.Ref().String() + " is being deleted", func(c scenario.Change) bool {
		return c.Object.UID() == o.UID() && (c.Object.Terminating() || c.Type == watch.Deleted)
	}}
}

// gone is the end of an object's deletion.
func gone(o resource.Object) moment {
	return moment{o.Ref().String() + " is gone", func(c scenario.Change) bool { return c.Object.UID() == o.UID() && c.Type == watch.Deleted }}
}

// expectInOrder expects each moment to have come, for the first time, in this order.
func expectInOrder(n *scenario.Tenant, moments ...moment) {
	n.T.Helper()
	var want, got []string
	for _, m := range moments {
		want = append(want, m.name)
	}
	for _, change := range n.History(scenario.Beginning) {
		for _, m := range moments {
			if m.is(change) && !slices.Contains(got, m.name) {
				got = append(got, m.name)
			}
		}
	}
	n.Expect(got).To(Equal(want))
}
