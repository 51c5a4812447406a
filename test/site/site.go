// Package site is a whole installation on one machine, for the demo and for the tests on a real node. Kubernetes has a
// real node, Crossplane comes from its chart, and Purlin is installed by the very commands of docs/install.md, with the
// catalog of examples/gitea. A PostgreSQL server and an S3 server are there for that catalog's modules.
//
// tofu-controller is a stand-in that runs real OpenTofu with the real providers: see package controlplane. Another
// answers the few calls of the AWS provider that the S3 server lacks: see awsStandIn.
package site

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/tools"
)

// Namespace is the one that the manual prepares.
const Namespace = "team-a"

// A Site is a running installation.
type Site struct {
	*controlplane.Plane

	purlin, kubectl string
	// password is that of the administrator of each server.
	password string
}

// Start starts a site. It calls controlplane.Isolate, so whatever comes before it in main runs twice, and the extra
// programs are installed for it.
func Start(ctx context.Context, config controlplane.Config, extra ...string) (*Site, error) {
	purlin, buildErr := controlplane.BuildPurlin(ctx)
	kubectl, err := tools.Path(ctx, "kubectl")
	if err := errors.Join(buildErr, err, fetch(ctx)); err != nil {
		return nil, err
	}
	controlplane.Isolate(append(extra, append(controlplane.FluxPrograms, "weed")...)...)

	config.Node, config.Flux, config.Expose = true, true, true
	plane, err := controlplane.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Site{Plane: plane, purlin: purlin, kubectl: kubectl, password: rand.Text()}
	for _, step := range []func(context.Context) error{s.startPostgres, s.startS3, s.startAWSStandIn, s.install} {
		if err := step(ctx); err != nil {
			s.Stop()
			return nil, fmt.Errorf("cannot start the site: %w", err)
		}
	}
	return s, nil
}

// fetch gets what the node and the images are made of, while there is still a network.
func fetch(ctx context.Context) error {
	errs := []error{controlplane.InstallNode(ctx)}
	for _, pin := range []string{postgresPackage, valkeyPackage, seaweedFSPackage, "gitea=" + OldGitea, "gitea=" + NewGitea} {
		_, err := tools.Conda(ctx, pin)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Work is the folder in which the manual's commands ran. It has the catalog in platform/, and its package in dist/.
func (s *Site) Work() string { return filepath.Join(s.Dir, "work") }
