package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
)

const (
	example   = "examples/hello/claim.yaml"
	namespace = "team-a"
	name      = "hello"
	edit      = `{"spec":{"app":{"image":"ghcr.io/acme/hello:1.5.0"},"infra":{"assets":{"bucket":{"versioning":false}}}}}`
)

func rollOut(ctx context.Context, plane *controlplane.Plane) error {
	manifest, err := os.ReadFile(scenario.Path(example))
	if err != nil {
		return err
	}
	if err := plane.CreateTenant(ctx, namespace, standin.Modules()); err != nil {
		return err
	}
	hello := &unstructured.Unstructured{}
	hello.SetGroupVersionKind(scenario.AppWithInfra)
	hello.SetNamespace(namespace)
	hello.SetName(name)

	fmt.Printf("\nApplying %s. Each node waits for what it needs.\n\n", example)
	if err := plane.Apply(ctx, namespace, string(manifest)); err != nil {
		return err
	}
	if err := follow(ctx, plane, hello); err != nil {
		return err
	}

	fmt.Print("\nChanging the image and the bucket together. The app is held until the bucket has applied.\n\n")
	if err := plane.Client.Patch(ctx, hello, client.RawPatch(types.MergePatchType, []byte(edit))); err != nil {
		return fmt.Errorf("cannot edit the claim: %w", err)
	}
	return follow(ctx, plane, hello)
}

// follow prints each new status of a claim until it is Ready.
func follow(ctx context.Context, plane *controlplane.Plane, o *unstructured.Unstructured) error {
	start, shown := time.Now(), ""
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
		if err := plane.Client.Get(ctx, client.ObjectKeyFromObject(o), o); err != nil {
			return false, err
		}
		status := claim.StatusOf(o.Object)
		if status.ObservedGeneration != o.GetGeneration() {
			return false, plane.Err()
		}
		if line := fmt.Sprintf("%-11s  %s", status.Phase, status.Message); line != shown {
			shown = line
			fmt.Printf("%5.1fs  %s\n", time.Since(start).Seconds(), line)
		}
		return status.Phase == claim.Ready, plane.Err()
	})
	if err != nil {
		return fmt.Errorf("cannot finish the rollout: %w", err)
	}
	return nil
}
