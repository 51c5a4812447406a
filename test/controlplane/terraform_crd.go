package controlplane

import "context"

// InstallTerraformCRD installs the Terraform CRD and starts no controller, for a caller that brings its own stand-in.
func (p *Plane) InstallTerraformCRD(ctx context.Context) error {
	return p.installFiles(ctx, terraformCRD())
}
