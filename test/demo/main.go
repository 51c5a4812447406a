// Command demo rolls out examples/hello on a real control plane, and shows each step.
//
// It then changes the image and the bucket together, to show the app being held, and leaves the plane running for
// kubectl until it is interrupted. Pods and the cloud are stand-ins: see package controlplane.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/scenario"
)

func main() {
	log.SetFlags(0)
	exit := flag.Bool("exit", false, "stop the control plane as soon as the rollout is done")
	flag.Parse()
	if !controlplane.Isolated() {
		fmt.Println("Starting Kubernetes and Crossplane on loopback. The first run installs them, which takes some minutes.")
	}
	plane := scenario.Start(controlplane.Config{Expose: true})
	err := run(plane, *exit)
	plane.Stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(plane *controlplane.Plane, exit bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := rollOut(ctx, plane); err != nil && ctx.Err() == nil {
		return err
	}
	if exit || ctx.Err() != nil {
		return nil
	}
	fmt.Printf(`
The control plane runs until Ctrl-C. In another terminal:

  export KUBECONFIG=%s
  kubectl -n %s get appwithinfras,terraforms,deployments,usages
  kubectl -n %[2]s edit appwithinfra %s
`, plane.Kubeconfig, namespace, name)
	<-ctx.Done()
	return nil
}
