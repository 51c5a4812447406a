package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestMissingSettingsAreNamed(t *testing.T) {
	for unset, want := range map[string]string{"BUCKET": "BUCKET", "AWS_REGION": "AWS_REGION", "AWS_ROLE_ARN": "no credentials"} {
		t.Run(unset, func(t *testing.T) {
			env := map[string]string{"BUCKET": "b", "AWS_REGION": "r", "AWS_ROLE_ARN": "role", "AWS_WEB_IDENTITY_TOKEN_FILE": "token"}
			delete(env, unset)
			_, err := newBucket(func(name string) string { return env[name] })
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
		})
	}
}

func TestCredentialsAreRenewedWithTheCurrentToken(t *testing.T) {
	g := NewWithT(t)
	lifetimes := map[string]time.Duration{"first": time.Minute, "second": time.Hour}
	standInSTS := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.PostFormValue("WebIdentityToken")
		fmt.Fprintf(w, `<R><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>%s</AccessKeyId><Expiration>%s</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></R>`, token, time.Now().Add(lifetimes[token]).Format(time.RFC3339))
	}))
	defer standInSTS.Close()

	w := &webIdentity{sts: standInSTS.URL, tokenFile: filepath.Join(t.TempDir(), "token")}
	for _, step := range []struct{ token, key string }{{"first", "first"}, {"second", "second"}, {"third", "second"}} {
		g.Expect(os.WriteFile(w.tokenFile, []byte(step.token+"\n"), 0o600)).To(Succeed())
		g.Expect(w.credentials(t.Context())).To(HaveField("AccessKeyID", step.key))
	}
}

func TestOnlyKeysReachTheBucket(t *testing.T) {
	// A request that reached this nil bucket would panic.
	for path, status := range map[string]int{"/": http.StatusOK, "/%2E%2E%2Fother%2Fkey": http.StatusNotFound, "/a%2F%2Fb": http.StatusNotFound} {
		res := httptest.NewRecorder()
		handler(nil).ServeHTTP(res, httptest.NewRequest(http.MethodGet, path, nil))
		NewWithT(t).Expect(res).To(HaveHTTPStatus(status), "GET %s", path)
	}
}
