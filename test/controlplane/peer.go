package controlplane

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/purlin-dev/purlin/test/tools"
)

// peerControllers run in clusters that are joined. One cluster signs a certificate for another to act in it, and a
// node that stands for a lost cluster must become NotReady.
var peerControllers = []string{"csrsigning", "nodelifecycle", "taint-eviction-controller"}

// StartPeer starts another cluster, with a real node and neither Crossplane nor Terraform. It has its own CA, DNS and
// registry. The pods of all clusters reach each other, and each API server, through this process's network namespace.
// The peer stops with the plane, whose Err covers it.
func (p *Plane) StartPeer(ctx context.Context) (*Plane, error) {
	p.mu.Lock()
	p.peers++
	peer := &Plane{config: Config{Peers: true}, network: p.peers}
	p.mu.Unlock()
	if !p.config.Peers || p.network != home || peer.network > lastPeer {
		return nil, fmt.Errorf("only a plane with Config.Peers can start peers, and at most %d", lastPeer)
	}
	// This setting belongs to the network namespace that Isolate made.
	if err := os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0o600); err != nil {
		return nil, fmt.Errorf("cannot route between clusters: %w", err)
	}
	if _, err := peer.start(ctx, peer.makeFolders, peer.writeCertificates, peer.startAPIServer, peer.startNode, peer.startControllers, peer.awaitControllers); err != nil {
		return nil, err
	}
	p.onStop(peer.Stop)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.processes = append(p.processes, peer.processes...)
	return peer, nil
}

// APIServer is the URL at which pods, of this cluster or another, reach the API server.
func (p *Plane) APIServer() string {
	return strings.Replace(p.RESTConfig.Host, loopback.String(), p.network.plane(), 1)
}

const cutRules = `
table ip cut-%[1]s {
	chain drops {
		type filter hook prerouting priority raw;
		iifname %[1]q ip daddr != %[2]s drop
		iifname != { %[1]q, "lo" } ip daddr %[2]s drop
	}
}
`

// Cut drops every packet between this cluster and the others, without a reply, until Rejoin. The cluster itself goes
// on, and its Client still works.
func (p *Plane) Cut(ctx context.Context) error {
	return nft(ctx, fmt.Sprintf(cutRules, p.network.link(), "{ "+p.network.hosts()+", "+p.PodRange()+" }"))
}

// Rejoin undoes Cut, if there was one.
func (p *Plane) Rejoin(ctx context.Context) error {
	return nft(ctx, fmt.Sprintf("add table ip cut-%[1]s\ndelete table ip cut-%[1]s\n", p.network.link()))
}

// nft changes the packet filter of the network namespace that Isolate made.
func nft(ctx context.Context, rules string) error {
	debian, err := tools.Debian(ctx, nodePackages...)
	if err != nil {
		return err
	}
	libraries, err := filepath.Glob(filepath.Join(debian, "usr/lib/*-linux-gnu"))
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(debian, "usr/sbin/nft"), "-f", "-")
	cmd.Env, cmd.Stdin = []string{"LD_LIBRARY_PATH=" + strings.Join(libraries, ":")}, strings.NewReader(rules)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot filter packets: %w\n%s", err, out)
	}
	return nil
}

// writeClientCA makes the CA that signs certificate requests, and that the API server trusts for clients.
func (p *Plane) writeClientCA() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return fmt.Errorf("cannot generate a key: %w", err)
	}
	ca, caErr := cert.NewSelfSignedCACert(cert.Config{CommonName: "purlin-test-clients"}, key)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	if err := errors.Join(caErr, keyErr); err != nil {
		return fmt.Errorf("cannot create the clients' CA: %w", err)
	}
	return errors.Join(
		os.WriteFile(p.path("certs", "clients.crt"), pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: ca.Raw}), 0o600),
		os.WriteFile(p.path("certs", "clients.key"), keyPEM, 0o600),
	)
}
