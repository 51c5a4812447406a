//go:build e2e

package node

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/site"
)

func TestForgeRunsInTheLocalEnvironment(t *testing.T) {
	n := newTenant(t, site.LocalNamespace)
	t.Cleanup(func() {
		// Its servers would slow the tests that follow.
		if !t.Failed() {
			_, _ = cluster.Run(context.Background(), "kubectl delete appwithinfras,statefulsets --all --wait=false -n "+n.Namespace)
		}
	})
	n.Expect(cluster.PushServers(t.Context())).To(Succeed())
	n.Expect(cluster.Run(t.Context(), "purlin check -n "+n.Namespace)).To(MatchRegexp(`Environment +local`))
	text, err := os.ReadFile(scenario.Path("examples/forge/claim.yaml"))
	n.Expect(err).NotTo(HaveOccurred())
	g := &gitea{Claim: &scenario.Claim{Tenant: n, Name: "forge"}, port: 80, config: site.GiteaConfig}
	release := func(version string) {
		t.Helper()
		image, err := cluster.PushGitea(t.Context(), version)
		n.Expect(err).NotTo(HaveOccurred())
		n.Apply("%s", strings.NewReplacer("docker.gitea.com/gitea:1.25.5-rootless", image, "team-a", n.Namespace).Replace(string(text)))
		g.Await(claim.Ready)
		g.expectVersion(version)
	}
	release(site.OldGitea)
	n.Expect(n.List(scenario.Terraform)).To(BeEmpty())
	g.fill()
	env, key := g.Env("app"), g.attachmentKey()
	cache := func(password, command string) (string, error) {
		return cluster.Run(t.Context(), fmt.Sprintf("kubectl exec -n %s %s-0 -- sh -c 'REDISCLI_AUTH=%s valkey-cli -e %s'",
			n.Namespace, g.Status().Node("infra.cache").Object.Name, password, command))
	}
	cacheURL, err := url.Parse(env["GITEA__cache__HOST"])
	n.Expect(err).NotTo(HaveOccurred())
	password, _ := cacheURL.User.Password()
	n.Expect(cache(password, "set kept yes")).To(Equal("OK\n"))
	expectData := func() {
		t.Helper()
		g.expectServed()
		n.Eventually(s3).WithArguments(env, http.MethodGet, key).Should(Equal(attachment))
		n.Expect(cache(password, "get kept")).To(Equal("yes\n"))
		n.Expect(g.Env("app")).To(Equal(env), "no secret is made twice")
	}
	expectData()

	t.Log("Each server asks for its password.")
	n.Expect(errorOf(cache("wrong", "get kept"))).To(MatchError(ContainSubstring("NOAUTH")))
	db := env["GITEA__database__HOST"]
	n.Expect(errorOf(cluster.Psql(t.Context(), "postgres://app:wrong@"+qualified(db)+"/app", "select 1"))).To(MatchError(ContainSubstring("password authentication failed")))
	n.Expect(errorOf(get("http://" + qualified(env["GITEA__storage__MINIO_ENDPOINT"]) + "/" + env[bucketVariable] + "/" + key))).To(MatchError(ContainSubstring("403")))

	t.Log("A new version.")
	release(site.NewGitea)
	expectData()

	t.Log("Every pod is deleted.")
	pods := n.List(scenario.Pod)
	n.Expect(pods).To(HaveLen(4))
	for _, pod := range pods {
		n.Delete(pod)
	}
	n.AwaitGone(pods...)
	n.Eventually(cache).WithArguments(password, "ping").Should(Equal("PONG\n"))
	expectData()

	t.Log("The claim goes and returns.")
	g.Await(claim.Ready)
	gone := append(g.Objects(scenario.Pod, "app"), g.Object())
	n.Delete(g.Object())
	n.AwaitGone(gone...)
	release(site.NewGitea)
	expectData()

	t.Log("A worker that may read cannot write, and finds the row by the database's URL.")
	g.Edit(`workers: {reader: {inherit: false, image: "%s:1", access: {files: read}, env: {%s: $(infra.files.name), DB: $(infra.db.url)}}}`, server, bucketVariable)
	g.Await(claim.Ready)
	reader := g.Env("workers.reader")
	n.Expect(s3(reader, http.MethodGet, key)).To(Equal(attachment))
	for _, method := range []string{http.MethodPut, http.MethodDelete} {
		n.Expect(errorOf(s3(reader, method, key))).To(MatchError(ContainSubstring("AccessDenied")))
		n.Expect(errorOf(s3(env, method, "other"))).To(Succeed())
	}
	n.Expect(cluster.Psql(t.Context(), qualified(reader["DB"]), "select name from repository")).To(Equal("notes"))

	t.Log("The bucket starts to keep versions.")
	g.Edit(`infra: {files: {bucket: {versioning: true}}}`)
	g.Await(claim.Ready)
	n.Eventually(s3).WithArguments(reader, http.MethodGet, "?versioning").Should(ContainSubstring("Enabled"))
}

const bucketVariable = "GITEA__storage__MINIO_BUCKET"

func errorOf(_ string, err error) error { return err }

// qualified completes a Service's name in an address, as a pod's search path does.
func qualified(address string) string {
	return strings.Replace(address, ".svc:", ".svc.cluster.local:", 1)
}

// s3 makes a request with a pod's variables. Like most SDKs, it puts the bucket in the host's name.
func s3(env map[string]string, method, key string) (string, error) {
	bucket, endpoint := env[bucketVariable], strings.TrimPrefix(env["AWS_ENDPOINT_URL_S3"], "http://")
	req, err := http.NewRequest(method, "http://"+bucket+"."+qualified(endpoint)+"/"+key, nil)
	if err != nil {
		return "", err
	}
	req.Host = bucket + "." + endpoint
	sign(req, env)
	return send(req)
}

// sign adds an AWS Signature Version 4 to a request that has no body.
func sign(req *http.Request, env map[string]string) {
	const headers = "host;x-amz-content-sha256;x-amz-date"
	stamp, payload := time.Now().UTC().Format("20060102T150405Z"), fmt.Sprintf("%x", sha256.Sum256(nil))
	req.Header.Set("X-Amz-Content-Sha256", payload)
	req.Header.Set("X-Amz-Date", stamp)
	canonical := strings.Join([]string{
		req.Method, req.URL.Path, req.URL.Query().Encode(), "host:" + req.Host, "x-amz-content-sha256:" + payload, "x-amz-date:" + stamp, "", headers, payload,
	}, "\n")
	scope := stamp[:8] + "/" + env["AWS_REGION"] + "/s3/aws4_request"
	sum := []byte("AWS4" + env["AWS_SECRET_ACCESS_KEY"])
	for _, part := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, scope, sha256.Sum256([]byte(canonical)))) {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(part))
		sum = mac.Sum(nil)
	}
	req.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", env["AWS_ACCESS_KEY_ID"], scope, headers, sum))
}
