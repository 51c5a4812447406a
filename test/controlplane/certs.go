package controlplane

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// writeCertificates makes a CA and one certificate, for every server and client of the plane, in the layout
// that Crossplane and functions read. The API server does not trust this CA for clients, so it grants no rights there.
func (p *Plane) writeCertificates(context.Context) error {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, keyErr); err != nil {
		return fmt.Errorf("cannot generate keys: %w", err)
	}
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "purlin-test-ca"}, caKey)
	if err != nil {
		return fmt.Errorf("cannot create the CA: %w", err)
	}
	leaf, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "localhost"},
		DNSNames:    []string{"localhost", "*." + Domain, "*.s3." + Domain},
		IPAddresses: []net.IP{loopback, net.ParseIP(p.network.plane()), net.ParseIP(p.network.apiService())},
		NotBefore:   ca.NotBefore,
		NotAfter:    ca.NotBefore.Add(30 * 24 * time.Hour),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, ca, key.Public(), caKey)
	if err != nil {
		return fmt.Errorf("cannot create the certificate: %w", err)
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return fmt.Errorf("cannot encode the key: %w", err)
	}
	p.CA = pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: ca.Raw})
	return errors.Join(
		os.WriteFile(p.path("certs", "ca.crt"), p.CA, 0o600),
		os.WriteFile(p.path("certs", "tls.crt"), pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: leaf}), 0o600),
		os.WriteFile(p.path("certs", "tls.key"), keyPEM, 0o600),
	)
}

// Certificate returns the files with which a server on the plane serves TLS.
func (p *Plane) Certificate() (certificate, key string) {
	return p.path("certs", "tls.crt"), p.path("certs", "tls.key")
}

// mutualTLS returns a configuration that serves for either end of a connection.
func (p *Plane) mutualTLS() (*tls.Config, error) {
	pair, err := tls.LoadX509KeyPair(p.Certificate())
	if err != nil {
		return nil, err
	}
	pool, err := cert.NewPoolFromBytes(p.CA)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		Certificates: []tls.Certificate{pair},
		RootCAs:      pool,
		ClientCAs:    pool,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		MinVersion:   tls.VersionTLS13,
	}, nil
}
