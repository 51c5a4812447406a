package site

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/purlin-dev/purlin/test/controlplane"
)

// SidecarNamespace is in an environment whose add-on gives each pod a label, and SidecarImage on port 9090.
const (
	SidecarNamespace = "2-sidecar"
	SidecarImage     = controlplane.Registry + "/server:2"
)

const sidecarCatalog = `package catalog

environments: sidecar: {
	namespaces: [%q]
	types: []
	addOns: side: {
		#workload: _
		labels: "example.com/side": "on"
		podSpec: nodeSelector: "kubernetes.io/os": "linux"
		sidecars: side: {
			image: %q
			envFrom: [{configMapRef: name: "$(object.config)"}]
			startupProbe: {tcpSocket: port: 9090, periodSeconds: 1, failureThreshold: 120}
		}
		kinds: [{apiVersion: "v1", kind: "ConfigMap"}]
		objects: config: {named: "Content", manifest: {apiVersion: "v1", kind: "ConfigMap", metadata: name: #workload.name + "-side", data: PORT: "9090"}}
	}
}
`

func addSidecar(dir string) error {
	return os.WriteFile(filepath.Join(dir, "sidecar.cue"), fmt.Appendf(nil, sidecarCatalog, SidecarNamespace, SidecarImage), 0o600)
}
