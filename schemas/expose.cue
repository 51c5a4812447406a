package std

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// _exposed is the Service that publishes those of a workload's ports that have one value of `expose`.
_exposed: {
	in:         _
	visibility: string
	// The entries of the workload's own Service.
	ports: _

	let Ports = ports
	let settings = in.environment.expose[visibility]
	let suffix = "-" + strings.ToLower(visibility)
	let stem = [
		if len(in.node.name+suffix) <= 63 {in.node.name},
		if len(in.node.name+suffix) > 63 {strings.SliceRunes(in.node.name, 0, 45) + "-" + strings.SliceRunes(hex.Encode(sha256.Sum256(in.node.name)), 0, 8)},
	][0]

	// As with a route, the release does not wait for the cloud to hand out an address.
	out: health: healthy: "true"
	out: manifest: {
		apiVersion: "v1"
		kind:       "Service"
		// A Liqo peer would make a load balancer of its own for a copy.
		metadata: {name: stem + suffix, annotations: {settings.annotations, "liqo.io/skip-reflection": "true"}}
		spec: {for k, v in settings if k != "annotations" {(k): v}, selector: in.node.labels, ports: Ports}
	}
}
