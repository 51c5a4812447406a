package function

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/purlin-dev/purlin/composer/claim"
)

// A server is a fixture that listens on loopback.
type server struct {
	*fixture
	address, metricsURL string
	stop                context.CancelFunc
	stopped             chan error
}

func newServer(t *testing.T, o Options, options ...Option) *server {
	calls, metrics := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	s := &server{fixture: newFixture(t, options...), address: calls.Addr().String(), metricsURL: "http://" + metrics.Addr().String() + "/metrics", stopped: make(chan error, 1)}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(t.Context())
	go func() { s.stopped <- s.serve(ctx, must(o.credentials()), calls, metrics) }()
	return s
}

func (s *server) dial(creds credentials.TransportCredentials) *grpc.ClientConn {
	conn := must(grpc.NewClient(s.address, grpc.WithTransportCredentials(creds)))
	s.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (s *server) client() fnv1.FunctionRunnerServiceClient {
	return fnv1.NewFunctionRunnerServiceClient(s.dial(insecure.NewCredentials()))
}

// newCertificates writes a certificate that is its own CA, and serves for either end.
func newCertificates(t *testing.T) (string, tls.Certificate) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})
	dir := t.TempDir()
	for name, text := range map[string][]byte{"ca.crt": certPEM, "tls.crt": certPEM, "tls.key": keyPEM} {
		NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, name), text, 0o600)).To(Succeed())
	}
	return dir, must(tls.X509KeyPair(certPEM, keyPEM))
}

func TestMutualTLS(t *testing.T) {
	dir, ours := newCertificates(t)
	_, strangers := newCertificates(t)
	s := newServer(t, Options{TLSCertsDir: dir})
	roots := x509.NewCertPool()
	roots.AddCert(ours.Leaf)
	presenting := func(c ...tls.Certificate) credentials.TransportCredentials {
		return credentials.NewTLS(&tls.Config{RootCAs: roots, Certificates: c, MinVersion: tls.VersionTLS13})
	}
	for name, c := range map[string]struct {
		creds credentials.TransportCredentials
		want  codes.Code
	}{
		"the CA's certificate": {presenting(ours), codes.OK},
		"no certificate":       {presenting(), codes.Unavailable},
		"another CA's":         {presenting(strangers), codes.Unavailable},
		"no TLS":               {insecure.NewCredentials(), codes.Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := fnv1.NewFunctionRunnerServiceClient(s.dial(c.creds)).RunFunction(t.Context(), settled())
			NewWithT(t).Expect(status.Code(err)).To(Equal(c.want), "%v", err)
		})
	}
}

func TestServeSaysWhyItCannot(t *testing.T) {
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	const free = "127.0.0.1:0"
	for want, o := range map[string]Options{
		"cannot serve without certificates": {Address: free},
		"cannot read certificates":          {Address: free, TLSCertsDir: t.TempDir()},
		"cannot listen:":                    {Address: taken.Addr().String(), Insecure: true},
		"cannot listen for metrics":         {Address: free, MetricsAddress: taken.Addr().String(), Insecure: true},
	} {
		f := newFixture(t)
		f.Expect(f.Serve(t.Context(), o)).To(MatchError(HavePrefix(want)))
	}
}

func TestShutdownLetsACallFinish(t *testing.T) {
	s := newServer(t, Options{Insecure: true})
	s.before = func() error {
		s.stop()
		for { // Until the server has begun to stop.
			conn, err := net.Dial("tcp", s.address)
			if err != nil {
				return nil //nolint:nilerr // The refusal is what was waited for.
			}
			_ = conn.Close()
		}
	}
	rsp, err := s.client().RunFunction(t.Context(), settled())
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(statusOf(rsp).Phase).To(Equal(claim.Ready))
	s.Expect(<-s.stopped).To(Succeed())
}

// One replica sees a whole rollout over the lean wire, and another each request backwards, the plain way.
func TestReplicasGiveIdenticalAnswers(t *testing.T) {
	s, other := newServer(t, Options{Insecure: true}), newFixture(t)
	client := s.client()
	var answers []*fnv1.RunFunctionResponse
	for _, in := range rollout() {
		answers = append(answers, must(client.RunFunction(t.Context(), message(in))))
	}
	s.Expect(len(answers)).To(BeNumerically(">", 3))
	for i := len(answers) - 1; i >= 0; i-- {
		s.Expect(proto.Equal(other.call(message(rollout()[i])), answers[i])).To(BeTrue(), "request %d", i)
	}
}

func TestCrossplaneBefore22GetsAnErrorAndNoObjects(t *testing.T) {
	s := newServer(t, Options{Insecure: true})
	for name, req := range map[string]*fnv1.RunFunctionRequest{"new": message(rollout()[0]), "settled": settled()} {
		req.Meta.Capabilities = nil
		_, err := s.client().RunFunction(t.Context(), req)
		// On Unimplemented it would try the v1beta1 service, and report that one's absence.
		s.Expect(status.Code(err)).To(Equal(codes.FailedPrecondition), name)
		s.Expect(err).To(MatchError(ContainSubstring("needs Crossplane 2.2 or later")), name)
	}
}

func TestMetrics(t *testing.T) {
	s := newServer(t, Options{Insecure: true})
	client := s.client()
	for _, req := range []*fnv1.RunFunctionRequest{settled(), settled(), settled(), with(settled(), "spec", "nonsense", "1"), {}} {
		_, _ = client.RunFunction(t.Context(), req)
	}
	rsp, err := http.Get(s.metricsURL)
	s.Expect(err).NotTo(HaveOccurred())
	defer rsp.Body.Close()
	page := string(must(io.ReadAll(rsp.Body)))
	for _, line := range []string{
		`purlin_calls_total{outcome="Ready"} 3`, `purlin_calls_total{outcome="Invalid"} 1`, `purlin_calls_total{outcome="Error"} 1`,
		`purlin_call_duration_seconds_count 5`,
		`purlin_cache_lookups_total{result="hit"} 2`, `purlin_cache_lookups_total{result="miss"} 2`,
		`purlin_cache_entries 1`, `purlin_cache_evictions_total 0`, `purlin_evaluator_starts_total 1`,
		`purlin_expansion_duration_seconds_count{outcome="ok"} 1`, `purlin_expansion_duration_seconds_count{outcome="invalid"} 1`,
	} {
		s.Expect(page).To(ContainSubstring("\n" + line + "\n"))
	}
}
