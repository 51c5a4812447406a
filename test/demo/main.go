// Command demo rolls out examples/gitea on a real cluster on this machine, and shows each step.
//
// It then releases a new version, and leaves Gitea running for a browser and kubectl until it is interrupted.
// Package site says what the cluster is made of.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/site"
)

const farewell = `
To look behind it, in another terminal:

  export KUBECONFIG=%s
  kubectl -n %s get appwithinfras,terraforms,jobs,pods

Gitea runs until Ctrl-C. The first account that you register is its administrator.

  http://%s
`

func main() {
	log.SetFlags(0)
	if !controlplane.Isolated() {
		fmt.Println("Starting Kubernetes, Crossplane, Flux, PostgreSQL and S3. The first run installs them, which takes some minutes.")
		fmt.Println("The CRDs of tofu-controller and Liqo are stand-ins, which accept any field.")
	}
	s, err := site.Start(context.Background(), controlplane.Config{StandInCRDs: true})
	if err != nil {
		log.Fatal(err)
	}
	err = run(s)
	s.Stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(s *site.Site) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := rollOut(ctx, s); err != nil && ctx.Err() == nil {
		return errors.Join(err, s.Err())
	}
	if ctx.Err() != nil {
		return nil
	}
	address, err := s.Expose("gitea." + site.Namespace + ".svc.cluster.local:3000")
	if err != nil {
		return err
	}
	fmt.Printf(farewell, s.Kubeconfig, site.Namespace, address)
	<-ctx.Done()
	return nil
}

func rollOut(ctx context.Context, s *site.Site) error {
	claim, err := s.GiteaClaim(ctx)
	if err != nil {
		return err
	}
	if _, err := s.PushGitea(ctx, site.NewGitea); err != nil {
		return err
	}
	fmt.Print("\nApplying examples/gitea/claim.yaml. Each node waits for what it needs.\n\n")
	if err := apply(ctx, s, claim); err != nil {
		return err
	}
	fmt.Printf("\nReleasing Gitea %s. The app is held until the migration has succeeded.\n\n", site.NewGitea)
	return apply(ctx, s, strings.Replace(claim, ":"+site.OldGitea, ":"+site.NewGitea, 1))
}

// apply applies the claim, and shows its status until it is Ready.
func apply(ctx context.Context, s *site.Site, claim string) error {
	if err := s.Apply(ctx, site.Namespace, claim); err != nil {
		return err
	}
	status := s.Command(ctx, "exec purlin status gitea --watch --wait --timeout 10m -n "+site.Namespace)
	status.Env = append(status.Env, "TERM="+os.Getenv("TERM"))
	status.Stdout, status.Stderr = os.Stdout, os.Stderr
	return status.Run()
}
