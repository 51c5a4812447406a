package cluster

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/xrd"
)

const (
	mendPackage = "apply configuration/ from purlin package, or install the Configuration built from it"
	mendRBAC    = "apply rbac/crossplane.yaml from purlin package; if Crossplane runs as another account, give --crossplane-account"
)

// cluster makes the checks that hold for every namespace. It returns the offer, if that can be read.
func (k *checker) cluster(ctx context.Context, crossplane Account) *offer {
	_, err := k.resourceOf(kind{"protection.crossplane.io/v1beta1", "Usage"})
	if k.found("Crossplane", err, Fail, "Crossplane v2", "install Crossplane v2, with Usages on") {
		k.add("Crossplane", Pass, "v2 is installed", "")
	}
	_, err = k.resourceOf(claimKind)
	if k.found("API", err, Fail, "the kind "+claim.Kind, mendPackage) {
		k.add("API", Pass, claim.Kind+" is served", "")
	}
	o, err := k.offer(ctx)
	if k.found("Catalog", err, Fail, "the Composition "+xrd.Name, mendPackage) {
		k.add("Catalog", Pass, "the Composition's catalog loads", "")
		k.function(ctx, o.function)
		k.permitted(ctx, "Rights", crossplane, "", k.kinds(o), "may compose every kind", mendRBAC)
	}
	k.tofuController(ctx)
	k.approvalPolicy(ctx)
	return o
}

// function looks for what Crossplane dials: the endpoint of the active revision.
func (k *checker) function(ctx context.Context, name string) {
	const check, group = "Function", "pkg.crossplane.io/v1"
	f, err := k.get(ctx, kind{group, "Function"}, "", name)
	if !k.found(check, err, Fail, "the Function "+name, "build and push it with purlin package, and apply a Function of that name") {
		return
	}
	mend := "see kubectl describe function " + name
	for _, condition := range []string{"Installed", "Healthy"} {
		if c := f.Condition(condition); c.Text("status") == "False" {
			k.add(check, Fail, name+" is not healthy: "+cmp.Or(c.Text("message"), c.Text("reason")), mend)
			return
		}
	}
	revisions, err := k.list(ctx, kind{group, "FunctionRevision"}, "", client.MatchingLabels{"pkg.crossplane.io/package": name})
	if !k.found(check, err, Fail, "the revisions of "+name, mend) {
		return
	}
	if !slices.ContainsFunc(revisions, func(r resource.Object) bool {
		return r.Text("spec", "desiredState") == "Active" && r.Text("status", "endpoint") != ""
	}) {
		k.add(check, Fail, name+" has no active revision with an endpoint", mend)
		return
	}
	k.add(check, Pass, name+" has an active revision", "")
}

// kinds reports the catalog's kinds that are not installed, and returns the rights that the others take.
func (k *checker) kinds(o *offer) []right {
	const check = "Kinds"
	read := []string{"get", "list", "watch"}
	var rights []right
	missing := false
	for _, needed := range o.catalog.Kinds() {
		of := kind{needed.APIVersion, needed.Kind}
		r, err := k.resourceOf(of)
		result, mend := Warn, "install its controller, if any claim is to use it"
		if of == terraformKind {
			result, mend = Fail, "install tofu-controller"
		}
		if !k.found(check, err, result, "the kind "+of.name+" ("+of.apiVersion+")", mend) {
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

// tofuController finds the controller by its chart's label. It may run under another, or elsewhere.
func (k *checker) tofuController(ctx context.Context) {
	const check, label = "Terraform", "app.kubernetes.io/name"
	if _, err := k.resourceOf(terraformKind); meta.IsNoMatchError(err) {
		return
	}
	deployments, err := k.list(ctx, kind{"apps/v1", "Deployment"}, "", client.MatchingLabels{label: "tofu-controller"})
	switch {
	case !k.found(check, err, Warn, "the Deployment of tofu-controller", ""):
	case len(deployments) == 0:
		k.add(check, Warn, "no Deployment has the label "+label+"=tofu-controller", "make sure that tofu-controller runs")
	case slices.ContainsFunc(deployments, func(d resource.Object) bool { return d.Int("status", "availableReplicas") > 0 }):
		k.add(check, Pass, "tofu-controller is running", "")
	default:
		d := deployments[0]
		k.add(check, Fail, "tofu-controller has no available pod", "see kubectl describe deployment "+d.Ref().Name+" -n "+namespaceOf(d))
	}
}

func (k *checker) approvalPolicy(ctx context.Context) {
	const check, name = "Approvals", "purlin-approval"
	for _, of := range []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"} {
		_, err := k.get(ctx, kind{"admissionregistration.k8s.io/v1", of}, "", name)
		if !k.found(check, err, Fail, "the "+of+" "+name, "apply rbac/approval.yaml from purlin package; until then, whoever may edit a claim may approve it") {
			return
		}
	}
	k.add(check, Pass, "approving and overriding take the approve verb", "")
}
