package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

var accountKind = kind{"v1", "ServiceAccount"}

// tenant makes the checks of one namespace. Without the offer, it is not known what that needs.
func (k *checker) tenant(ctx context.Context, o *offer) {
	defer k.caller(ctx)
	ns, err := k.get(ctx, kind{"v1", "Namespace"}, "", k.namespace)
	k.found("Namespace", err, Fail, "the namespace "+k.namespace, "create it, or name another with -n")
	if ns.Terminating() {
		k.add("Namespace", Fail, "it is being deleted, so no runner can start and no Terraform object can go", "see \"Delete a namespace\" in Purlin's docs/operations.md")
	}
	if o == nil {
		k.add("Environment", Unknown, "what this namespace needs is in the catalog, which was not read", "")
		return
	}
	env, err := o.catalog.EnvironmentOf(k.namespace, o.environment)
	if err != nil {
		k.add("Environment", Fail, err.Error(), "use another namespace, or add this one to an environment of the catalog")
		return
	}
	k.add("Environment", Pass, env.Name, "")
	if _, faults := env.For(*env.Tenants.Keys().Read(ns)); ns != nil && len(faults) > 0 {
		k.add("Namespace", Fail, strings.Join(faults, " | "), "")
	}
	if env.RunsTerraform() {
		k.runner(ctx, env)
		k.runnerNames(ctx)
	}
	for _, name := range slices.Sorted(maps.Keys(env.Sources)) {
		k.source(ctx, env.Sources[name])
	}
	_, err = k.get(ctx, accountKind, k.namespace, env.Flux.ServiceAccountName)
	if k.found("Manifests", err, Warn, "the ServiceAccount "+env.Flux.ServiceAccountName, "only claims with manifests need it; create it, with the rights that Flux is to have here") {
		k.add("Manifests", Pass, "Flux applies them as "+env.Flux.ServiceAccountName, "")
	}
}

func (k *checker) runner(ctx context.Context, env catalog.Environment) {
	const check = "Runner"
	bind := "bind it to tofu-controller's ClusterRole tf-runner-role with a RoleBinding in this namespace"
	_, err := k.get(ctx, accountKind, k.namespace, env.Runner.ServiceAccountName)
	if k.found(check, err, Fail, "the ServiceAccount "+env.Runner.ServiceAccountName, "create it, and "+bind) {
		k.permitted(ctx, check, Account{k.namespace, env.Runner.ServiceAccountName}, k.namespace, []right{
			{schema.GroupResource{Resource: "secrets"}, []string{"get", "list", "create", "update", "delete"}},
			{schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}, []string{"get", "create", "update"}},
		}, "may keep state and outputs", bind)
	}
	for _, name := range env.Runner.Secrets {
		_, err := k.get(ctx, kind{"v1", "Secret"}, k.namespace, name)
		if k.found("Credentials", err, Fail, "the Secret "+name, "create it, with the runner's credentials") {
			k.add("Credentials", Pass, "the Secret "+name+" exists", "")
		}
	}
}

// runnerNames checks what lets a retry end the run of a lost runner. A controller that cannot be read has its own finding.
func (k *checker) runnerNames(ctx context.Context) {
	const check = "Runner"
	controller, err := k.tofuController(ctx)
	if err != nil {
		return
	}
	if !controller.callsByName() {
		k.add(check, Warn, errByAddress.Error()+" for a lost one", "apply each namespace's file from purlin package, and then set usePodSubdomainResolution=true in the chart")
		return
	}
	_, err = k.get(ctx, kind{"v1", "Service"}, k.namespace, runnerService)
	if k.found(check, err, Fail, "the Service "+runnerService, "tofu-controller finds runners through it; apply this namespace's file from purlin package") {
		k.add(check, Pass, "purlin retry can end the run of a lost one", "")
	}
}

func (k *checker) source(ctx context.Context, s catalog.Source) {
	const check = "Modules"
	s.Namespace = cmp.Or(s.Namespace, k.namespace)
	what, result, fix := "the "+s.Kind+" "+s.Name, Fail, "create it in "+s.Namespace+", pointing at the catalog's Terraform modules"
	if s.Open {
		result, fix = Warn, "only claims that name a module of their own need it; create it in "+s.Namespace
	}
	o, err := k.get(ctx, kind{"source.toolkit.fluxcd.io/v1", s.Kind}, s.Namespace, s.Name)
	if !k.found(check, err, result, what, fix) {
		return
	}
	ready := o.Condition("Ready")
	why, look := cmp.Or(ready.Text("message"), "source-controller has not seen it"), "see kubectl describe "+strings.ToLower(s.Kind)+" "+s.Name+" -n "+s.Namespace
	switch {
	case o.Map("status", "artifact") == nil:
		k.add(check, result, what+" has no artifact: "+why, look)
	case ready.Text("status") == "False":
		k.add(check, Warn, what+" has only an earlier artifact: "+why, look)
	default:
		k.add(check, Pass, what+" has an artifact", "")
	}
}

// caller says what the person who asks may do. No answer is a fault.
func (k *checker) caller(ctx context.Context) {
	const check = "You"
	var may, mayNot []string
	for _, v := range []struct{ verb, word string }{{"get", "read"}, {"patch", "retry"}, {"approve", "approve"}} {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: k.namespace, Verb: v.verb, Group: claim.Group, Resource: claim.Plural},
		}}
		if !k.found(check, k.api.Create(ctx, review), Unknown, "your own rights", "") {
			return
		}
		if review.Status.Allowed {
			may = append(may, v.word)
		} else {
			mayNot = append(mayNot, v.word)
		}
	}
	if len(mayNot) > 0 {
		k.add(check, Warn, "may not "+strings.Join(mayNot, " or ")+" claims", "if you are to, ask for a RoleBinding to the ClusterRole purlin:approver")
		return
	}
	k.add(check, Pass, "may "+strings.Join(may, ", ")+" and override claims", "")
}
