package plan

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/resource"
)

// A Cluster is all that a plan can do to a cluster: read one object.
type Cluster interface {
	// Get returns an object, or nil if there is none.
	Get(ctx context.Context, namespace string, ref claim.ObjectRef) (resource.Object, error)
	// Name says which cluster it is. It is called only after Get has succeeded.
	Name() string
}

func (r *run) secret(ctx context.Context, namespace, name string) (resource.Object, error) {
	secret, err := r.Cluster.Get(ctx, namespace, claim.ObjectRef{APIVersion: "v1", Kind: "Secret", Name: name})
	if err != nil {
		return nil, fmt.Errorf("cannot read Secret %s/%s: %w", namespace, name, err)
	}
	return secret, nil
}

// sharedOutputs finds the outputs of another claim's entry: from its plan if that claim
// is among ours, or else from the cluster. With neither, they are unknown.
func (r *run) sharedOutputs(ctx context.Context, g *graph.Graph, b graph.SharedRef, res *result) error {
	notShared := fmt.Errorf("%s of the claim %s must exist, and list %s in its shareWith", b.Node, b.Claim, g.Name)
	for _, owner := range r.graphs {
		if owner.Namespace != g.Namespace || owner.Name != b.Claim {
			continue
		}
		n := owner.Node(b.Node)
		if n == nil || n.Protection == nil || !slices.Contains(n.Protection.ShareWith, g.Name) {
			return notShared
		}
		res.outputs = r.resolve(ctx, owner, n).outputs
		return nil
	}
	if r.Cluster == nil {
		return nil
	}

	owner, err := r.Cluster.Get(ctx, g.Namespace, claim.ObjectRef{APIVersion: claim.APIVersion, Kind: claim.Kind, Name: b.Claim})
	if err != nil {
		return fmt.Errorf("cannot read the claim %s: %w", b.Claim, err)
	}
	status := claim.StatusOf(owner)
	shared := status.Node(b.Node).Shared
	if shared == nil || !slices.Contains(shared.With, g.Name) {
		return notShared
	}
	for name, v := range status.Outputs[strings.TrimPrefix(b.Node, "infra.")] {
		if !redact.HasMask(v) { // Otherwise it stays unknown.
			res.outputs[name] = v
		}
	}
	for name, at := range shared.Secrets {
		secret, err := r.secret(ctx, g.Namespace, at.Name)
		if err != nil {
			return err
		}
		text, ok := secret.SecretValue(at.Key)
		if !ok || secret.Label(claim.LabelClaim) != b.Claim {
			continue
		}
		// tofu-controller stores a string as it is, and any other type as JSON beside a key that says so.
		var v any = text
		if secret.Get("data", at.Key+"__type") != nil {
			_ = json.Unmarshal([]byte(text), &v) // What is not JSON stays text.
		}
		r.secrets.AddJSON(v)
		res.outputs[name] = marshal(v)
	}
	return nil
}
