package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/resource"
)

// While a claim moves, Crossplane writes its status about once a second.
var conflictBackoff = wait.Backoff{Steps: 10, Duration: 20 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// steer replaces the entries of a steering annotation by what edit returns. The
// write is conditional on the claim that edit saw, so that two people who steer
// at once do not undo each other.
func (c *Client) steer(ctx context.Context, cl *Claim, annotation string, edit func(*Claim, []string) ([]string, error)) error {
	return retry.RetryOnConflict(conflictBackoff, func() error {
		fresh, err := c.CurrentClaim(ctx, cl.Namespace, cl.Name)
		if err != nil {
			return err
		}
		entries, err := edit(fresh, fresh.entries(annotation))
		if err != nil {
			return err
		}
		var value *string // Null removes the annotation.
		if len(entries) > 0 {
			value = new(strings.Join(entries, ","))
		}
		patch := resource.Object{}
		patch.Set(fresh.object.Text("metadata", "resourceVersion"), "metadata", "resourceVersion")
		patch.Set(value, "metadata", "annotations", annotation)
		body, err := json.Marshal(patch)
		if err == nil {
			err = c.api.Patch(ctx, &unstructured.Unstructured{Object: fresh.object}, client.RawPatch(types.MergePatchType, body), client.FieldOwner(fieldManager))
		}
		if err != nil {
			return fmt.Errorf("cannot annotate %s: %w", cl.Name, err)
		}
		return nil
	})
}

func (cl *Claim) entries(annotation string) []string {
	return strings.FieldsFunc(cl.object.Annotation(annotation), func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

// others returns the NODE=VALUE entries of every node but one, less those of nodes that are gone.
func (cl *Claim) others(entries []string, id string) []string {
	return slices.DeleteFunc(entries, func(e string) bool {
		node, _, _ := strings.Cut(e, "=")
		return node == id || cl.current() && cl.Status.Node(node).ID == ""
	})
}
