package main

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
)

// A rollout is what a claim's status showed, from one edit until it was Ready.
type rollout struct {
	Title   string  `json:"title"`
	Seconds float64 `json:"seconds"`
	// Nodes are in release order.
	Nodes []node `json:"nodes"`
}

type node struct {
	ID     string  `json:"id"`
	Phases []phase `json:"phases"`
}

// A phase lasts until the node's next one, or the rollout's end.
type phase struct {
	Name claim.Phase `json:"name"`
	From float64     `json:"from"`
}

// add notes each node whose phase a status changes.
func (r *rollout) add(status claim.Status, elapsed time.Duration) {
	r.Seconds = float64(elapsed.Milliseconds()) / 1000
	for _, n := range status.Nodes {
		i := slices.IndexFunc(r.Nodes, func(known node) bool { return known.ID == n.ID })
		if i < 0 {
			i, r.Nodes = len(r.Nodes), append(r.Nodes, node{ID: n.ID})
		}
		if phases := r.Nodes[i].Phases; len(phases) == 0 || phases[len(phases)-1].Name != n.Phase {
			r.Nodes[i].Phases = append(r.Nodes[i].Phases, phase{Name: n.Phase, From: r.Seconds})
		}
	}
}

// watchClaim watches a namespace's one claim from now on. The generation is the one that it has now, or 0 if there is no claim yet.
func watchClaim(ctx context.Context, c client.WithWatch, namespace string) (generation int64, events watch.Interface, err error) {
	var claims unstructured.UnstructuredList
	claims.SetAPIVersion(claim.APIVersion)
	claims.SetKind(claim.Kind + "List")
	if err := c.List(ctx, &claims, client.InNamespace(namespace)); err != nil {
		return 0, nil, err
	}
	if len(claims.Items) > 0 {
		generation = claims.Items[0].GetGeneration()
	}
	from := &metav1.ListOptions{ResourceVersion: claims.GetResourceVersion()}
	events, err = c.Watch(ctx, &claims, &client.ListOptions{Namespace: namespace, Raw: from})
	return generation, events, err
}

// follow fills in the rollout of a claim's generation. Its clock starts when the API server first shows that generation.
func (r *rollout) follow(events <-chan watch.Event, generation int64) error {
	var start time.Time
	for event := range events {
		o, ok := event.Object.(*unstructured.Unstructured)
		if !ok || o.GetGeneration() < generation {
			continue
		}
		if start.IsZero() {
			start = time.Now()
		}
		status := claim.StatusOf(o.Object)
		if status.ObservedGeneration < generation {
			continue
		}
		if r.add(status, time.Since(start)); status.Phase == claim.Ready {
			return nil
		}
	}
	return errors.New("the watch of the claim ended before it was Ready")
}
