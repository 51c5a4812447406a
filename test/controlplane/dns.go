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
	%[3]s
	kubernetes {
		kubeconfig %[1]s purlin
		pods insecure
	}
}
` + Domain + ` {
	%[3]s
	template IN A {
		answer "{{ .Name }} 60 IN A %[2]s"
	}
	template ANY ANY
}
. {
	%[3]s
	template ANY ANY {
		rcode NXDOMAIN
	}
}
`

// resolveWithClusterDNS covers /etc/resolv.conf, in the mount namespace that Isolate made.
func (p *Plane) resolveWithClusterDNS() error {
	if p.network != home {
		return nil
	}
	path := p.path("resolv.conf")
	if err := os.WriteFile(path, []byte("nameserver "+p.network.plane()+"\n"), 0o644); err != nil {
		return err
	}
	return coverFile("/etc/resolv.conf", path)
}

// resolver looks names up as the cluster's own pods do.
func (p *Plane) resolver() *net.Resolver {
	if p.network == home {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, protocol, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, protocol, net.JoinHostPort(p.network.plane(), "53"))
	}}
}

func (p *Plane) startDNS(ctx context.Context) error {
	path, bind := p.path("Corefile"), ""
	if p.config.Peers {
		bind = "bind " + p.network.plane()
	}
	if err := os.WriteFile(path, fmt.Appendf(nil, corefile, p.Kubeconfig, p.network.plane(), bind), 0o600); err != nil {
		return err
	}
	if _, err := p.runTool(ctx, "coredns", nil, "-conf", path); err != nil {
		return err
	}
	return p.await(ctx, "CoreDNS", func(ctx context.Context) error {
		_, err := p.resolver().LookupHost(ctx, "kubernetes.default.svc.cluster.local")
		return err
	})
}
