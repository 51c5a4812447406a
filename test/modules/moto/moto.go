// Package moto runs moto, a stand-in for AWS, on loopback, and points OpenTofu and the real AWS provider at it.
//
// Moto drops the tags that a bucket is created with, so the plan after a tagged bucket's first apply is not empty.
package moto

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/tools"
)

// The account that moto plays, and the region that Env names.
const (
	Account = "123456789012"
	Region  = "eu-west-1"
)

// Install fetches the programs that Start needs. Call it before entering a loopback-only namespace.
func Install(ctx context.Context) error {
	for _, name := range []string{"tofu", "moto_server"} {
		if _, err := tools.Path(ctx, name); err != nil {
			return err
		}
	}
	_, err := tools.Providers(ctx)
	return err
}

// A Cloud is a running moto with an empty account.
type Cloud struct {
	// URL is the endpoint of every AWS service.
	URL string

	home, cliConfig string
	recorder        *recorder
}

// Start runs moto until the test ends.
func Start(t testing.TB) *Cloud {
	t.Helper()
	g := gomega.NewWithT(t)
	server, err := tools.Path(t.Context(), "moto_server")
	g.Expect(err).NotTo(gomega.HaveOccurred())

	l, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	addr := l.Addr().(*net.TCPAddr)
	g.Expect(l.Close()).To(gomega.Succeed())

	providers, err := tools.Providers(t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	c := &Cloud{URL: "http://" + addr.String(), home: t.TempDir(), cliConfig: filepath.Join(providers, tools.ProvidersConfig)}
	c.recorder = startRecorder(t, addr.String())
	log, err := os.Create(filepath.Join(c.home, "moto.log"))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer log.Close()

	// Not tied to the test's context, which ends before the cleanups that still need the server.
	cmd := exec.Command(server, "--host", addr.IP.String(), "--port", strconv.Itoa(addr.Port))
	cmd.Env = []string{"HOME=" + c.home, "AWS_EC2_METADATA_DISABLED=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false"}
	cmd.Stdout, cmd.Stderr = log, log
	g.Expect(cmd.Start()).To(gomega.Succeed())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})

	g.Eventually(func() error {
		conn, err := net.Dial("tcp", addr.String())
		if err != nil {
			return err
		}
		return conn.Close()
	}, 3*time.Minute, 100*time.Millisecond).Should(gomega.Succeed(), func() string {
		out, _ := os.ReadFile(log.Name())
		return "moto did not start:\n" + string(out)
	})
	return c
}

// Env returns the environment in which OpenTofu takes its providers from a local mirror, and in which it and any
// AWS client talk to this Cloud alone. It has no PATH.
func (c *Cloud) Env() map[string]string {
	return map[string]string{
		"HOME":                      c.home,
		"TF_CLI_CONFIG_FILE":        c.cliConfig,
		"AWS_ACCESS_KEY_ID":         "moto",
		"AWS_SECRET_ACCESS_KEY":     "moto",
		"AWS_REGION":                Region,
		"AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ENDPOINT_URL":          c.recorder.url,
		// The provider puts the account's id in front of this host, which an IP address cannot take. As the proxy,
		// moto gets those requests with no look-up, and no other can leave the machine.
		"AWS_ENDPOINT_URL_S3_CONTROL": "http://s3-control.moto.invalid",
		"HTTP_PROXY":                  c.recorder.url,
		"HTTPS_PROXY":                 c.recorder.url,
		// Each command starts the provider several times, and much of a start is garbage collection.
		"GOGC": "400",
	}
}

// PutObject stores an object.
//
// It first deletes the bucket's policy, so a later plan shows a change. The bucket module's policy denies plain
// HTTP, and as moto evaluates no conditions, it would deny every read and write with TLS too.
func (c *Cloud) PutObject(t testing.TB, bucket, escapedKey, content string) {
	t.Helper()
	c.Call(t, "s3", http.MethodDelete, "/"+bucket+"?policy", "")
	c.Call(t, "s3", http.MethodPut, "/"+bucket+"/"+escapedKey, content)
}

// Call sends a request to one of moto's services, and returns the body of the response, which must be a success.
func (c *Cloud) Call(t testing.TB, service, method, path, body string) string {
	t.Helper()
	g := gomega.NewWithT(t)
	req, err := http.NewRequestWithContext(t.Context(), method, c.URL+path, strings.NewReader(body))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	req.Header.Set("Content-Type", "text/plain")
	// Moto reads the service and the region from this header, and by default checks no signature.
	req.Header.Set("Authorization", fmt.Sprintf(
		"AWS4-HMAC-SHA256 Credential=moto/20260101/%s/%s/aws4_request, SignedHeaders=host, Signature=0", Region, service))
	res, err := http.DefaultClient.Do(req)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer res.Body.Close()
	out, err := io.ReadAll(res.Body)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(res.StatusCode).To(gomega.BeNumerically("<", 300), "%s %s: %s", method, path, out)
	return string(out)
}
