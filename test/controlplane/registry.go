package controlplane

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/purlin-dev/purlin/test/images"
)

// Registry is where a plane's node pulls images from. It serves TLS, and takes no credentials.
const Registry = "registry." + Domain

func (p *Plane) startRegistry(context.Context) error { return p.serveRegistry(p.network.plane()) }

// startLoopbackRegistry gives the Registry its name without the node's DNS server. It covers /etc/hosts, in the mount
// namespace that Isolate made.
func (p *Plane) startLoopbackRegistry(context.Context) error {
	if !p.config.Registry || p.hasNode() {
		return nil
	}
	if err := coverHosts(); err != nil {
		return fmt.Errorf("cannot name the registry: %w", err)
	}
	return p.serveRegistry(loopback.String())
}

// coverHosts leaves its file to Isolate to remove, since the mount outlasts a plane.
var coverHosts = sync.OnceValue(func() error {
	path := filepath.Join(os.TempDir(), "hosts")
	if err := os.WriteFile(path, fmt.Appendf(nil, "%s localhost %s\n", loopback, Registry), 0o644); err != nil {
		return err
	}
	return coverFile("/etc/hosts", path)
})

func (p *Plane) serveRegistry(host string) error {
	config, err := p.mutualTLS()
	if err != nil {
		return err
	}
	config.ClientAuth = tls.NoClientCert
	listener, err := tls.Listen("tcp", net.JoinHostPort(host, "443"), config)
	if err != nil {
		return fmt.Errorf("cannot start the registry: %w", err)
	}
	quiet := log.New(io.Discard, "", 0)
	server := &http.Server{Handler: registry.New(registry.Logger(quiet)), ErrorLog: quiet, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	p.onStop(func() { _ = server.Close() })
	dialer := &net.Dialer{Resolver: p.resolver()}
	p.HTTP = &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, TLSClientConfig: &tls.Config{RootCAs: config.RootCAs}}}
	return nil
}

// Push assembles an image, which trusts the plane's CA, and pushes it to the Registry.
func (p *Plane) Push(ctx context.Context, reference string, config v1.Config, contents ...images.Content) error {
	ref, err := name.ParseReference(reference)
	if err != nil {
		return err
	}
	config.Env = append(config.Env, "PATH=/usr/local/bin:/usr/bin:/bin")
	image, err := images.New(config, append(contents, images.File("/etc/ssl/certs/ca-certificates.crt", p.CA))...)
	if err == nil {
		err = remote.Write(ref, image, remote.WithContext(ctx), remote.WithTransport(p.HTTP.Transport))
	}
	if err != nil {
		return fmt.Errorf("cannot push %s: %w", reference, err)
	}
	return nil
}
