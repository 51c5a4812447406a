// Cluster runs the benchmarks that need real Crossplane. It takes its programs as the end-to-end tests do.
//
//	go run ./test/bench/cluster fleet [CLAIMS]   roll out 200 claims, and print a table for docs/performance.md
//	go run ./test/bench/cluster record           record the requests that ./test/bench replays
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
)

const defaultFleet = 200

func main() {
	log.SetFlags(0)
	var work func(context.Context, *controlplane.Plane) error
	switch flag.Parse(); flag.Arg(0) {
	case "record":
		work = record
	case "fleet":
		size := defaultFleet
		if n, err := strconv.Atoi(flag.Arg(1)); err == nil && n > 0 {
			size = n
		}
		work = func(ctx context.Context, p *controlplane.Plane) error { return newFleet(p, size).run(ctx) }
	default:
		log.Fatal("usage: cluster fleet [CLAIMS] | record")
	}
	if err := run(scenario.Start(controlplane.Config{WithoutTerraform: true, WithoutLiqo: true}), work); err != nil {
		log.Fatal(err)
	}
}

func run(plane *controlplane.Plane, work func(context.Context, *controlplane.Plane) error) error {
	defer plane.Stop()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	if err := startInstantTerraform(ctx, plane); err != nil {
		return fmt.Errorf("cannot start the Terraform stand-in: %w", err)
	}
	return errors.Join(work(ctx, plane), plane.Err())
}

func createNamespace(ctx context.Context, plane *controlplane.Plane, name string) error {
	if err := plane.Apply(ctx, "", fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name)); err != nil {
		return err
	}
	_, err := plane.Publish(ctx, name, controlplane.ModuleSource, standin.Modules())
	return err
}

func list(ctx context.Context, c client.Reader, kind schema.GroupVersionKind, options ...client.ListOption) ([]unstructured.Unstructured, error) {
	var all unstructured.UnstructuredList
	all.SetGroupVersionKind(kind)
	err := c.List(ctx, &all, options...)
	return all.Items, err
}

// ready reports whether both Purlin and Crossplane find a claim ready as it now is.
func ready(o resource.Object) bool {
	status := claim.StatusOf(o)
	return status.Phase == claim.Ready && status.ObservedGeneration == o.Generation() && o.Condition("Ready").Text("status") == "True"
}
