package controlplane

import (
	"context"

	"github.com/purlin-dev/purlin/test/standin"
)

// startProvisioner gives a real node a default StorageClass.
func (p *Plane) startProvisioner(ctx context.Context) error {
	log, err := p.standInLogger("provisioner")
	if err != nil {
		return err
	}
	provisioner := standin.Provisioner{Client: p.Client, Dir: p.path("node"), Log: log}
	p.runStandIn(log, provisioner.Run)
	return provisioner.Install(ctx)
}
