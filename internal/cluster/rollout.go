package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/xrd"
	"github.com/purlin-dev/purlin/internal/rollout"
)

var (
	revisionKind  = kind{"apiextensions.crossplane.io/v1", "CompositionRevision"}
	configMapKind = kind{"v1", "ConfigMap"}
)

// Rollout returns the cluster's rollout.
func (c *Client) Rollout() *rollout.Rollout { return rollout.New(fleet{c}) }

// A fleet is a cluster as a rollout sees it.
type fleet struct{ *Client }

// patch sends a merge patch, and returns the object's new resourceVersion.
func (c *Client) patch(ctx context.Context, k kind, namespace, name string, patch resource.Object) (string, error) {
	body, err := json.Marshal(patch)
	if err != nil {
		return "", err
	}
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": k.apiVersion, "kind": k.name}}
	u.SetNamespace(namespace)
	u.SetName(name)
	err = c.api.Patch(ctx, u, client.RawPatch(types.MergePatchType, body), client.FieldOwner(fieldManager))
	return u.GetResourceVersion(), err
}

func (f fleet) State(ctx context.Context) (s rollout.State, err error) {
	const where = "the ConfigMap " + rollout.ConfigMap + " in " + rollout.Namespace
	o, err := f.get(ctx, configMapKind, rollout.Namespace, rollout.ConfigMap)
	switch {
	case apierrors.IsNotFound(err):
		return s, errors.New("the cluster lacks " + where + ", which holds a rollout; apply rbac/rollout.yaml from purlin package")
	case err != nil:
		return s, fmt.Errorf("cannot read the rollout: %w", err)
	}
	if err := json.Unmarshal([]byte(cmp.Or(o.Text("data", rollout.StateKey), "{}")), &s); err != nil {
		return s, fmt.Errorf("cannot read the rollout in %s: %w; remove its key %s, and start the rollout again", where, err, rollout.StateKey)
	}
	s.Message, s.ResourceVersion = redact.Line(s.Message), o.Text("metadata", "resourceVersion")
	return s, nil
}

func (f fleet) Save(ctx context.Context, s *rollout.State) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	patch := resource.Object{}
	patch.Set(s.ResourceVersion, "metadata", "resourceVersion")
	patch.Set(string(text), "data", rollout.StateKey)
	patch.Set(s.Phase, "data", rollout.PhaseKey)
	if s.ResourceVersion, err = f.patch(ctx, configMapKind, rollout.Namespace, rollout.ConfigMap, patch); err != nil {
		return fmt.Errorf("cannot store the rollout: %w", err)
	}
	return nil
}

func (f fleet) Authorize(ctx context.Context) error {
	for _, right := range []authorizationv1.ResourceAttributes{
		{Verb: "patch", Group: claim.Group, Resource: claim.Plural},
		{Verb: "pin", Group: claim.Group, Resource: claim.Plural},
		{Verb: "patch", Group: "apiextensions.crossplane.io", Resource: "compositionrevisions"},
	} {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
		if err := f.api.Create(ctx, review); err != nil {
			return fmt.Errorf("cannot check your rights: %w", err)
		}
		if !review.Status.Allowed {
			return fmt.Errorf("a rollout takes the %s verb on %s in the whole cluster; ask for a ClusterRoleBinding to purlin:rollout", right.Verb, right.Resource)
		}
	}
	return nil
}

func (f fleet) Revisions(ctx context.Context, label, value string) ([]rollout.Revision, error) {
	labels := client.MatchingLabels{"crossplane.io/composition-name": xrd.Name}
	if label != "" {
		labels[label] = value
	}
	objects, err := f.list(ctx, revisionKind, "", labels)
	if err != nil {
		return nil, fmt.Errorf("cannot list the revisions of the Composition: %w", err)
	}
	slices.SortFunc(objects, func(a, b resource.Object) int {
		return cmp.Compare(a.Int("spec", "revision"), b.Int("spec", "revision"))
	})
	revisions := make([]rollout.Revision, len(objects))
	for i, o := range objects {
		revisions[i] = rollout.Revision{Catalog: rollout.Catalog{Version: o.Label(rollout.LabelVersion), Revision: o.Ref().Name}, Channel: o.Label(rollout.LabelChannel)}
		if valid := o.Condition("ValidPipeline"); valid.Text("status") != "True" {
			revisions[i].Unusable = redact.Line(cmp.Or(valid.Text("message"), "Crossplane has not checked its pipeline"))
		}
	}
	return revisions, nil
}

func (f fleet) SetChannel(ctx context.Context, revision, channel string) error {
	var value *string // Null removes the label.
	if channel != "" {
		value = &channel
	}
	patch := resource.Object{}
	patch.Set(value, "metadata", "labels", rollout.LabelChannel)
	if _, err := f.patch(ctx, revisionKind, "", revision, patch); err != nil {
		return fmt.Errorf("cannot set the channel of the revision %s: %w", revision, err)
	}
	return nil
}

func (f fleet) Claims(ctx context.Context) ([]rollout.Claim, error) {
	claims, err := f.Client.Claims(ctx, "")
	var live []rollout.Claim
	for _, cl := range claims {
		if !cl.deleted() {
			live = append(live, cl.inRollout())
		}
	}
	return live, err
}

func (cl *Claim) inRollout() rollout.Claim {
	report, machinery := cl.Report(), cl.object.Map("spec", "crossplane")
	c := rollout.Claim{
		Namespace: cl.Namespace, Name: cl.Name, ResourceVersion: cl.object.Text("metadata", "resourceVersion"),
		Manual: machinery.Text("compositionUpdatePolicy") == "Manual", Revision: redact.Line(machinery.Text("compositionRevisionRef", "name")),
		Phase: report.Phase, Message: report.Message, Version: cl.Status.CatalogVersion, Paused: cl.paused(), Nodes: cl.Status.Nodes,
	}
	if c.Phase == claim.Ready && cl.unsynced() {
		c.Phase = claim.Progressing
	}
	switch selector := machinery.Map("compositionRevisionSelector", "matchLabels"); {
	case len(selector) == 1:
		c.Channel = selector.Text(rollout.LabelChannel)
	case machinery["compositionRevisionSelector"] == nil && c.Revision == "":
		c.Channel = rollout.Stable // Crossplane is about to give it that.
	}
	var mark rollout.Mark
	if json.Unmarshal([]byte(cl.object.Annotation(rollout.Annotation)), &mark) == nil {
		c.Mark = &mark
	}
	return c
}

func (f fleet) Pin(ctx context.Context, c rollout.Claim, mark rollout.Mark) error {
	text, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	patch := updatePolicy("Manual")
	patch.Set(mark.Revision, "spec", "crossplane", "compositionRevisionRef", "name")
	// Crossplane gives no selector to a claim that has a reference, and without one it would later follow every revision.
	patch.Set(c.Channel, "spec", "crossplane", "compositionRevisionSelector", "matchLabels", rollout.LabelChannel)
	patch.Set(string(text), "metadata", "annotations", rollout.Annotation)
	patch.Set(c.ResourceVersion, "metadata", "resourceVersion")
	return f.patchClaim(ctx, "pin", c, patch)
}

func (f fleet) Unpin(ctx context.Context, c rollout.Claim) error {
	return f.patchClaim(ctx, "unpin", c, updatePolicy("Automatic"))
}

func (f fleet) Unmark(ctx context.Context, c rollout.Claim) error {
	patch := resource.Object{}
	if c.Pinned() {
		patch = updatePolicy("Automatic")
	}
	patch.Set(nil, "metadata", "annotations", rollout.Annotation)
	return f.patchClaim(ctx, "unpin", c, patch)
}

func updatePolicy(policy string) resource.Object {
	patch := resource.Object{}
	patch.Set(policy, "spec", "crossplane", "compositionUpdatePolicy")
	return patch
}

func (f fleet) patchClaim(ctx context.Context, verb string, c rollout.Claim, patch resource.Object) error {
	if _, err := f.patch(ctx, claimKind, c.Namespace, c.Name, patch); err != nil {
		return fmt.Errorf("cannot %s %s in %s: %w", verb, c.Name, c.Namespace, err)
	}
	return nil
}
