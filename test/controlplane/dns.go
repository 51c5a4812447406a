package controlplane

import (
	"context"
	"fmt"
	"net"
	"os"
)

// Domain holds the names of the servers on a plane that has a node. Each name in it is the plane's address, for pods
// and for the plane's own programs, and the plane's certificate is good for it.
const Domain = "example.com"

// CoreDNS forwards nothing, so no other name resolves.
const corefile = `
cluster.local {
	kubernetes {
		kubeconfig %s purlin
		pods insecure
	}
}
` + Domain + ` {
	template IN A {
		answer "{{ .Name }} 60 IN A ` + planeAddress + `"
	}
	template ANY ANY
}
. {
	template ANY ANY {
		rcode NXDOMAIN
	}
}
`

// resolveWithClusterDNS covers /etc/resolv.conf, in the mount namespace that Isolate made.
func (p *Plane) resolveWithClusterDNS() error {
	path := p.path("resolv.conf")
	if err := os.WriteFile(path, []byte("nameserver "+planeAddress+"\n"), 0o644); err != nil {
		return err
	}
	return coverFile("/etc/resolv.conf", path)
}

func (p *Plane) startDNS(ctx context.Context) error {
	path := p.path("Corefile")
	if err := os.WriteFile(path, fmt.Appendf(nil, corefile, p.Kubeconfig), 0o600); err != nil {
		return err
	}
	if _, err := p.runTool(ctx, "coredns", nil, "-conf", path); err != nil {
		return err
	}
	return p.await(ctx, "CoreDNS", func(ctx context.Context) error {
		_, err := net.DefaultResolver.LookupHost(ctx, "kubernetes.default.svc.cluster.local")
		return err
	})
}
