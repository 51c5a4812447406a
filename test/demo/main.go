// Command demo rolls out examples/gitea on a real cluster on this machine, and shows each step.
//
// It then releases a new version, and leaves Gitea running for a browser and kubectl until it is interrupted.
// Package site says what the cluster is made of.
//
// With -picture FILE it also draws the two rollouts, as the claim's status showed them. The README's picture is made so.
package main

import (
	"context"
	"errors"
	"flag"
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
	picture := flag.String("picture", "", "write a timeline of the rollouts to this SVG `file`")
	flag.Parse()
	if !controlplane.Isolated() {
		fmt.Println("Starting Kubernetes, Crossplane, Flux, PostgreSQL and S3. The first run installs them, which takes some minutes.")
		fmt.Println("The CRDs of tofu-controller and Liqo are stand-ins, which accept any field.")
	}
	s, err := site.Start(context.Background(), controlplane.Config{StandInCRDs: true})
	if err != nil {
		log.Fatal(err)
	}
	err = run(s, *picture)
	s.Stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(s *site.Site, picture string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := rollOut(ctx, s, picture); err != nil && ctx.Err() == nil {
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

func rollOut(ctx context.Context, s *site.Site, picture string) error {
	claim, err := s.GiteaClaim(ctx)
	if err != nil {
		return err
	}
	if _, err := s.PushGitea(ctx, site.NewGitea); err != nil {
		return err
	}
	fmt.Print("\nApplying examples/gitea/claim.yaml. Each node waits for what it needs.\n\n")
	install, err := apply(ctx, s, "Install Gitea "+site.OldGitea, claim)
	if err != nil {
		return err
	}
	fmt.Printf("\nReleasing Gitea %s. The app is held until the migration has succeeded.\n\n", site.NewGitea)
	update, err := apply(ctx, s, "Change the image to "+site.NewGitea, strings.Replace(claim, ":"+site.OldGitea, ":"+site.NewGitea, 1))
	if err != nil || picture == "" {
		return err
	}
	svg, err := draw([]rollout{install, update})
	if err != nil {
		return err
	}
	return os.WriteFile(picture, svg, 0o600)
}

// apply applies the claim, shows its status until it is Ready, and returns what its nodes went through.
func apply(ctx context.Context, s *site.Site, title, claim string) (rollout, error) {
	r := rollout{Title: title}
	generation, events, err := watchClaim(ctx, s.Client, site.Namespace)
	if err != nil {
		return r, err
	}
	defer events.Stop()
	followed := make(chan error, 1)
	go func() { followed <- r.follow(events.ResultChan(), generation+1) }()

	status := s.Command(ctx, "exec purlin status gitea --watch --wait --timeout 10m -n "+site.Namespace)
	status.Env = append(status.Env, "TERM="+os.Getenv("TERM"))
	status.Stdout, status.Stderr = os.Stdout, os.Stderr
	if err := s.Apply(ctx, site.Namespace, claim); err != nil {
		return rollout{}, err
	}
	if err := status.Run(); err != nil {
		return rollout{}, err
	}
	err = <-followed
	return r, err
}
