package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/redact"
)

// A Result is how a check came out.
type Result string

// Only Fail keeps claims from working.
const (
	Pass Result = "pass"
	// Warn is something that only some claims need.
	Warn Result = "warn"
	Fail Result = "fail"
	// Unknown is a check that the caller has no right to make.
	Unknown Result = "unknown"
)

// A Finding is the outcome of one check.
type Finding struct {
	// Namespace is empty for a check of the whole cluster.
	Namespace string `json:"namespace,omitempty"`
	Check     string `json:"check"`
	Result    Result `json:"result"`
	Message   string `json:"message"`
	Fix       string `json:"mend,omitempty"`
}

// An Account is a ServiceAccount.
type Account struct{ Namespace, Name string }

func (a Account) String() string { return a.Namespace + "/" + a.Name }

// A checker collects findings.
type checker struct {
	*Client
	namespace string
	findings  []Finding
}

// Check looks for all that Purlin needs, in the cluster and in a namespace. It changes nothing.
func (c *Client) Check(ctx context.Context, namespace string, crossplane Account) ([]Finding, error) {
	if _, err := c.resourceOf(kind{"v1", "Namespace"}); err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	k := &checker{Client: c}
	o := k.cluster(ctx, crossplane)
	k.namespace = namespace
	k.tenant(ctx, o)
	return k.findings, ctx.Err()
}

func (k *checker) add(check string, r Result, message, fix string) {
	k.findings = append(k.findings, Finding{Namespace: k.namespace, Check: check, Result: r, Message: redact.Line(message), Fix: redact.Line(fix)})
}

// found reports whether a read of what succeeded. If not, it adds the finding,
// whose result for something that is absent is the given one.
func (k *checker) found(check string, err error, absent Result, what, fix string) bool {
	switch {
	case err == nil:
		return true
	case apierrors.IsForbidden(err):
		k.add(check, Unknown, "you may not read "+what, "")
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		k.add(check, absent, what+" is missing", fix)
	default:
		k.add(check, Fail, "cannot use "+what+": "+err.Error(), "")
	}
	return false
}

func (c *Client) resourceOf(k kind) (schema.GroupResource, error) {
	gvk := schema.FromAPIVersionAndKind(k.apiVersion, k.name)
	mapping, err := c.api.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return schema.GroupResource{}, err
	}
	return mapping.Resource.GroupResource(), nil
}

// A right is some verbs on a resource.
type right struct {
	resource schema.GroupResource
	verbs    []string
}

// permitted asks the API server about an account's rights, in a namespace or in all, and adds the finding.
func (k *checker) permitted(ctx context.Context, check string, a Account, namespace string, rights []right, passed, fix string) {
	const mostNamed = 3
	var lacks []string
	for _, r := range rights {
		var denied []string
		for _, verb := range r.verbs {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User:               "system:serviceaccount:" + a.Namespace + ":" + a.Name,
				Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + a.Namespace, "system:authenticated"},
				ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Group: r.resource.Group, Resource: r.resource.Resource},
			}}
			if !k.found(check, k.api.Create(ctx, review), Unknown, "the rights of "+a.String(), "") {
				return
			}
			if !review.Status.Allowed {
				denied = append(denied, verb)
			}
		}
		switch {
		case len(denied) == len(r.verbs):
			lacks = append(lacks, "use "+r.resource.String())
		case len(denied) > 0:
			lacks = append(lacks, strings.Join(denied, ", ")+" "+r.resource.String())
		}
	}
	if lacks = slices.Compact(lacks); len(lacks) > mostNamed+1 {
		lacks = append(lacks[:mostNamed], fmt.Sprintf("%d more kinds", len(lacks)-mostNamed))
	}
	if len(lacks) > 0 {
		k.add(check, Fail, a.String()+" may not "+strings.Join(lacks, "; nor "), fix)
		return
	}
	k.add(check, Pass, a.String()+" "+passed, "")
}
