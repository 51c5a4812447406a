//go:build e2e

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/modules/moto"
)

func TestServesTheBucketThatTheModuleMade(t *testing.T) {
	g := NewWithT(t)
	cloud := moto.Start(t)
	made := cloud.Init(t, moto.Builtin("bucket")).Apply(map[string]any{"name": "assets", "region": moto.Region})
	roles := cloud.Init(t, moto.Builtin("identity")).Apply(map[string]any{
		"name": "hello", "region": moto.Region, "namespace": "team-a",
		"oidc_provider_arn": "arn:aws:iam::" + moto.Account + ":oidc-provider/oidc.example.com",
		"roles": map[string]any{
			"app": map[string]any{"service_account": "hello", "statements": []any{
				map[string]any{"actions": []string{"s3:GetObject"}, "resources": []string{made["arn"].(string) + "/*"}},
			}},
			"idle": map[string]any{"service_account": "idle", "statements": []any{}},
		},
	})["role_arns"].(map[string]any)
	cloud.PutObject(t, "assets", "index.txt", "hello")
	cloud.PutObject(t, "assets", "docs/a%20b.txt", "spaced")
	cloud.PutObject(t, "assets", "1%2B1%3D2%3F", "escaped")

	token := filepath.Join(t.TempDir(), "token")
	g.Expect(os.WriteFile(token, []byte("a-service-account-token"), 0o600)).To(Succeed())
	open := func(env map[string]string) *bucket {
		env["BUCKET"], env["AWS_REGION"], env["AWS_ENDPOINT_URL"] = made["name"].(string), moto.Region, cloud.URL
		b, err := newBucket(func(name string) string { return env[name] })
		g.Expect(err).NotTo(HaveOccurred())
		return b
	}
	get := func(b *bucket, path string) *httptest.ResponseRecorder {
		res := httptest.NewRecorder()
		handler(b).ServeHTTP(res, httptest.NewRequest(http.MethodGet, path, nil))
		return res
	}
	app := open(map[string]string{"AWS_ROLE_ARN": roles["app"].(string), "AWS_WEB_IDENTITY_TOKEN_FILE": token})
	idle := open(map[string]string{"AWS_ROLE_ARN": roles["idle"].(string), "AWS_WEB_IDENTITY_TOKEN_FILE": token})

	g.Expect(get(app, "/index.txt")).To(And(HaveHTTPBody("hello"), HaveHTTPHeaderWithValue("Content-Type", "text/plain")))
	g.Expect(get(app, "/1+1=2%3F")).To(HaveHTTPBody("escaped"))
	g.Expect(get(app, "/absent")).To(HaveHTTPStatus(http.StatusNotFound))
	g.Expect(get(idle, "/index.txt")).To(HaveHTTPBody("hello"), "moto checks nothing yet")

	// From here on moto checks signatures, with botocore, and the roles' policies.
	cloud.Call(t, "s3", http.MethodPost, "/moto-api/reset-auth", "0")
	g.Expect(get(app, "/index.txt")).To(HaveHTTPBody("hello"))
	g.Expect(get(app, "/docs/a%20b.txt")).To(HaveHTTPBody("spaced"))
	g.Expect(get(idle, "/index.txt")).To(HaveHTTPStatus(http.StatusBadGateway))

	c, err := app.credentials(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	for secret, status := range map[string]int{c.SecretAccessKey: http.StatusOK, "wrong": http.StatusBadGateway} {
		b := open(map[string]string{"AWS_ACCESS_KEY_ID": c.AccessKeyID, "AWS_SECRET_ACCESS_KEY": secret, "AWS_SESSION_TOKEN": c.SessionToken})
		g.Expect(get(b, "/index.txt")).To(HaveHTTPStatus(status))
	}
}
