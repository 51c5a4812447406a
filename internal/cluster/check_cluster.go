package cluster

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/xrd"
	"github.com/purlin-dev/purlin/internal/packaging/install"
	"github.com/purlin-dev/purlin/internal/rollout"
)

const (
	fixPackage = "apply configuration/ from purlin package, or install the Configuration built from it"
	fixRBAC    = "apply rbac/crossplane.yaml from purlin package; if Crossplane runs as another account, give --crossplane-account"
)

// cluster makes the checks that hold for every namespace. It returns the offer, if that can be read.
func (k *checker) cluster(ctx context.Context, crossplane Account) *offer {
	k.kubernetes()
	o, err := k.offer(ctx)
	for _, c := range controllers {
		if !c.forModules || o == nil || o.runsTerraform() {
			k.controller(ctx, c)
		}
	}
	if _, err := k.resourceOf(claimKind); k.found("API", err, Fail, "the kind "+claim.Kind, fixPackage) {
		k.add("API", Pass, claim.Kind+" is served", "")
	}
	if k.found("Catalog", err, Fail, "the Composition "+xrd.Name, fixPackage) {
		k.add("Catalog", Pass, "the Composition's catalog loads", "")
		k.channel(ctx, o)
		k.function(ctx, o.function)
		k.permitted(ctx, "Rights", crossplane, "", k.kinds(o), "may compose every kind", fixRBAC)
	}
	k.policies(ctx, "Approvals", []string{"purlin-approval"}, "approving and overriding take the approve verb",
		"apply rbac/approval.yaml from purlin package; until then, whoever may edit a claim may approve it")
	k.policies(ctx, "Deletion", install.DeletionPolicies(), "deleting a namespace or the definition takes no claim or state with it",
		"apply rbac/deletion.yaml from purlin package; until then, deleting a namespace loses its state")
	k.liqoPolicies(ctx)
	return o
}

// channel looks for the revision that a new claim gets, unless that is the Composition's own.
func (k *checker) channel(ctx context.Context, o *offer) {
	const check = "Channel"
	if o.channel == rollout.Stable {
		return
	}
	switch stable, err := (fleet{k.Client}).Revisions(ctx, rollout.LabelChannel, rollout.Stable); {
	case !k.found(check, err, Unknown, "the revisions of the Composition", ""):
	case len(stable) == 0:
		k.add(check, Fail, "no version of the catalog is in the channel "+rollout.Stable+", so its claims get nothing", "give purlin rollout start the version that you have published")
	default:
		k.add(check, Pass, "a new claim gets "+stable[len(stable)-1].String(), "")
	}
}

// function looks for what Crossplane dials: the endpoint of the active revision.
func (k *checker) function(ctx context.Context, name string) {
	const check, group = "Function", "pkg.crossplane.io/v1"
	f, err := k.get(ctx, kind{group, "Function"}, "", name)
	if !k.found(check, err, Fail, "the Function "+name, "build and push it with purlin package, and apply a Function of that name") {
		return
	}
	fix := "see kubectl describe function " + name
	for _, condition := range []string{"Installed", "Healthy"} {
		if c := f.Condition(condition); c.Text("status") == "False" {
			k.add(check, Fail, name+" is not healthy: "+cmp.Or(c.Text("message"), c.Text("reason")), fix)
			return
		}
	}
	revisions, err := k.list(ctx, kind{group, "FunctionRevision"}, "", client.MatchingLabels{"pkg.crossplane.io/package": name})
	if !k.found(check, err, Fail, "the revisions of "+name, fix) {
		return
	}
	if !slices.ContainsFunc(revisions, func(r resource.Object) bool {
		return r.Text("spec", "desiredState") == "Active" && r.Text("status", "endpoint") != ""
	}) {
		k.add(check, Fail, name+" has no active revision with an endpoint", fix)
		return
	}
	k.add(check, Pass, name+" has an active revision", "")
}

// moduleKinds are those that only an entry with a Terraform module makes.
var moduleKinds = []string{terraformKind.name, "OCIRepository", "GitRepository", "Bucket"}

// kinds reports the catalog's kinds that are not installed, and returns the rights that the others take.
func (k *checker) kinds(o *offer) []right {
	const check = "Kinds"
	read := []string{"get", "list", "watch"}
	var rights []right
	missing := false
	for _, needed := range o.catalog.Kinds() {
		of := kind{needed.APIVersion, needed.Kind}
		r, err := k.resourceOf(of)
		if err != nil && !o.runsTerraform() && slices.Contains(moduleKinds, of.name) {
			continue
		}
		if !k.found(check, err, Warn, of.String(), "install its controller, if any claim is to use it") {
			missing = true
			continue
		}
		rights = append(rights, right{r, append(read, "create", "patch", "delete")})
	}
	if !missing {
		k.add(check, Pass, "all that the catalog makes are installed", "")
	}
	for _, of := range []kind{{"v1", "Namespace"}, {"v1", "Node"}, {"offloading.liqo.io/v1beta1", "VirtualNode"}, {"core.liqo.io/v1beta1", "ForeignCluster"}} {
		if r, err := k.resourceOf(of); err == nil {
			rights = append(rights, right{r, read})
		}
	}
	return rights
}

// policies looks for admission policies, and for the binding of each.
func (k *checker) policies(ctx context.Context, check string, names []string, passed, fix string) {
	for _, name := range names {
		for _, of := range []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"} {
			_, err := k.get(ctx, kind{"admissionregistration.k8s.io/v1", of}, "", name)
			if !k.found(check, err, Fail, "the "+of+" "+name, fix) {
				return
			}
		}
	}
	k.add(check, Pass, passed, "")
}
