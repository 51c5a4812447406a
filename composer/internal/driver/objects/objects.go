// Package objects drives nodes that are a plain set of objects: an infra type
// that is made of them, and the Flux Kustomization of a manifests entry.
//
// Such a node needs little of its own. The engine protects its data, and the
// catalog's rule, or else kstatus, says when each object is healthy.
package objects

import (
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// Driver drives nodes of the kind Objects.
type Driver struct{ driver.Base }

// ObjectKinds implements driver.Driver.
func (Driver) ObjectKinds() []driver.ObjectKind {
	return []driver.ObjectKind{
		{Kind: kustomizationKind, Health: kustomizationHealth, Carry: driver.CarryRetry, Steer: steer},
		{Kind: driver.Volume(""), Assess: assessVolume, Check: checkVolume, Irreplaceable: wasBound},
		{Kind: driver.Secret(""), Check: checkGenerated, Irreplaceable: driver.Generated, Recover: recoverGenerated},
	}
}
