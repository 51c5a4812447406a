package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/resource"
)

// No function runs for a deleted claim, and by default the claim is gone before its
// objects are. So the status of a teardown is put together here, from those objects.

var usageKind = kind{"protection.crossplane.io/v1beta1", "Usage"}

// Follow reads one claim or, once that has been deleted, what is left of it.
func (c *Client) Follow(ctx context.Context, namespace, name string) (*Claim, error) {
	cl, err := c.Claim(ctx, namespace, name)
	if !errors.Is(err, ErrNoClaim) && (err != nil || !cl.deleted()) {
		return cl, err
	}
	kinds, _ := c.composedKinds(ctx)
	var left []resource.Object
	for _, k := range kinds {
		objects, _ := c.list(ctx, k, namespace, client.MatchingLabels{claim.LabelClaim: name}) // What cannot be read is left out.
		left = append(left, slices.DeleteFunc(objects, func(o resource.Object) bool { return !goesWithClaim(o) })...)
	}
	if cl == nil && len(left) == 0 {
		return nil, err
	}
	return c.teardown(ctx, namespace, name, left), nil
}

// FollowAll is Claims, with the deleted claims that still have a Terraform object.
func (c *Client) FollowAll(ctx context.Context, namespace string) ([]*Claim, error) {
	claims, err := c.Claims(ctx, namespace)
	if err != nil {
		return nil, err
	}
	objects, _ := c.list(ctx, terraformKind, namespace, client.HasLabels{claim.LabelClaim}) // To list claims takes no right to these.
	left := map[client.ObjectKey][]resource.Object{}
	for _, o := range objects {
		if key := (client.ObjectKey{Namespace: namespaceOf(o), Name: o.Label(claim.LabelClaim)}); goesWithClaim(o) {
			left[key] = append(left[key], o)
		}
	}
	claims = slices.DeleteFunc(claims, func(cl *Claim) bool {
		key := client.ObjectKey{Namespace: cl.Namespace, Name: cl.Name}
		if !cl.deleted() {
			delete(left, key)
		}
		return left[key] != nil
	})
	for key, objects := range left {
		claims = append(claims, c.teardown(ctx, key.Namespace, key.Name, objects))
	}
	slices.SortFunc(claims, func(a, b *Claim) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return claims, nil
}

// goesWithClaim reports whether an object is going, or will once its claim has gone.
func goesWithClaim(o resource.Object) bool {
	return o.Terminating() || o.Controller().Text("kind") == claim.Kind && !anchored(o)
}

// anchored reports whether an object's namespace co-owns it, which is how one that is not Terraform outlives its claim.
func anchored(o resource.Object) bool {
	return slices.ContainsFunc(o.List("metadata", "ownerReferences"), func(owner resource.Object) bool { return owner.Text("kind") == "Namespace" })
}

func destroys(terraform resource.Object) bool {
	return terraform.Get("spec", "destroyResourcesOnDeletion") == true
}

// teardown returns a deleted claim, with a node for each that still has an object.
func (c *Client) teardown(ctx context.Context, namespace, name string, left []resource.Object) *Claim {
	usages, _ := c.list(ctx, usageKind, namespace) // Without them, a wait has no cause.
	cl := &Claim{Name: redact.Line(name), Namespace: namespace, tornDown: true}
	s := &cl.Status
	for _, o := range left {
		n := c.removalOf(ctx, o, usages)
		n.ID, n.Phase, n.Object = redact.Line(cmp.Or(o.Label(claim.LabelNode), o.Ref().Name)), claim.Removing, o.Ref()
		n.Message = redact.Line(n.ID + " " + n.Message)
		switch i := slices.IndexFunc(s.Nodes, func(other claim.NodeStatus) bool { return other.ID == n.ID }); {
		case i < 0:
			s.Nodes = append(s.Nodes, n)
		case gravity(n) > gravity(s.Nodes[i]):
			s.Nodes[i] = n
		}
	}
	slices.SortStableFunc(s.Nodes, func(a, b claim.NodeStatus) int { return cmp.Or(gravity(b)-gravity(a), strings.Compare(a.ID, b.ID)) })
	if len(s.Nodes) > 0 {
		s.Message = s.Nodes[0].Message
	}
	return cl
}

// The reasons of a node in a teardown, beside those in package claim.
const (
	reasonDeleting   = "Deleting"
	reasonDestroying = "Destroying"
	reasonRetaining  = "Retaining"
)

// gravity ranks objects as what a teardown waits for. An input waits for its own Terraform object, which says more.
func gravity(n claim.NodeStatus) int {
	if n.Reason == claim.ReasonStillNeeded && kindOf(n.Object) != terraformKind {
		return -1
	}
	return slices.Index([]string{claim.ReasonStillNeeded, reasonDeleting, reasonRetaining, reasonDestroying, claim.ReasonInUse, claim.ReasonDestroyFailed}, n.Reason)
}

// removalOf returns the reason and the message for one object of a deleted claim.
func (c *Client) removalOf(ctx context.Context, o resource.Object, usages []resource.Object) claim.NodeStatus {
	say := func(reason, message string) claim.NodeStatus {
		return claim.NodeStatus{Reason: reason, Message: message}
	}
	own, foreign := usersOf(o, usages)
	switch {
	case !o.Terminating() && foreign != "":
		return say(claim.ReasonInUse, "stays until "+foreign+" no longer uses it")
	case !o.Terminating() && own != "":
		return say(claim.ReasonStillNeeded, "stays until "+own+" has gone")
	case !o.Terminating() && exportedInUse(o, usages):
		return say(claim.ReasonInUse, "stays until no claim of another namespace uses it; kubectl get usages -A -l "+claim.LabelOfNamespace+"="+namespaceOf(o)+" lists those")
	case !o.Terminating():
		return say(reasonDeleting, "waits for the garbage collector")
	case kindOf(o.Ref()) != terraformKind:
		return say(reasonDeleting, "waits for its "+o.Ref().String()+" to finish going")
	case c.destroyError(ctx, o) != "":
		return say(claim.ReasonDestroyFailed, "cannot be removed, and keeps trying")
	case destroys(o):
		return say(reasonDestroying, "is being destroyed")
	}
	return say(reasonRetaining, "is being removed; its state and what it made are retained")
}

// usersOf names the nodes of an object's own claim that hold a Usage on it, and whatever else does.
func usersOf(o resource.Object, usages []resource.Object) (own, foreign string) {
	var nodes, others []string
	for _, u := range usages {
		switch owner := u.Label(claim.LabelClaim); {
		case u.Text("spec", "of", "kind") != o.Ref().Kind || u.Text("spec", "of", "resourceRef", "name") != o.Ref().Name:
		case u.Label(claim.LabelOfNamespace) != "": // It is of a namesake elsewhere.
		case owner == o.Label(claim.LabelClaim):
			nodes = append(nodes, u.Label(claim.LabelNode))
		case owner != "":
			others = append(others, u.Label(claim.LabelNode)+" of the claim "+owner)
		default:
			others = append(others, u.Ref().String())
		}
	}
	join := func(names []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
	}
	return join(nodes), join(others)
}

// exportedInUse reports whether something that this namespace does not show holds an object of an
// entry that is exported. A tenant cannot list the Usages of others, but sees that of its export's Secret.
func exportedInUse(o resource.Object, usages []resource.Object) bool {
	return o.Label(claim.LabelInUse) != "" && slices.ContainsFunc(usages, func(u resource.Object) bool {
		return u.Label(claim.LabelClaim) == o.Label(claim.LabelClaim) && u.Label(claim.LabelNode) == o.Label(claim.LabelNode) &&
			u.Text("spec", "of", "kind") == "Secret" && strings.Contains(u.Text("spec", "of", "resourceRef", "name"), "-export-")
	})
}

// destroyError returns why a Terraform object that is being deleted has failed to go, or "".
// The controller clears Ready each time that it tries again, so its last warning counts too.
func (c *Client) destroyError(ctx context.Context, o resource.Object) string {
	for _, name := range []string{"Ready", "Apply"} {
		// A deletion raises the generation.
		if condition := o.Condition(name); condition.Text("status") == "False" && condition.Int("observedGeneration") == o.Generation() {
			return cmp.Or(condition.Text("message"), condition.Text("reason"))
		}
	}
	if warning := c.lastWarning(ctx, namespaceOf(o), o.UID()); warning.LastTimestamp.After(o.Time("metadata", "deletionTimestamp")) {
		return warning.Message
	}
	return ""
}

// examineDestroy quotes why a Terraform object cannot go, and gives the ways out.
func (c *Client) examineDestroy(ctx context.Context, cl *Claim, o resource.Object) Advice {
	name := o.Ref().Name
	a := Advice{Cause: c.quote(ctx, cl, secretsNamedIn(o["spec"]), "", c.destroyError(ctx, o), diagnostic)}
	if destroys(o) {
		a.Next = []Step{
			cl.step("correct its variables, if they are the cause", "kubectl", "edit", "terraform", name),
			cl.step("let it go, and keep its state and what it made", "kubectl", "patch", "terraform", name,
				"--type", "merge", "-p", `{"spec":{"destroyResourcesOnDeletion":false}}`),
		}
	}
	return a
}
