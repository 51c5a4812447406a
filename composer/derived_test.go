package composer_test

import (
	"fmt"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
)

func TestServersGiveAURLThatStaysInSecrets(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.apply(`infra: {db: {postgres: {}}, cache: {redis: {}}, files: {bucket: {}}}, app: {image: x, env: {
		DB: $(infra.db.url), DB_HOST: $(infra.db.host), DB_PASSWORD: $(infra.db.password), SSL: $(infra.db.sslMode),
		CACHE: $(infra.cache.url), CACHE_PASSWORD: $(infra.cache.password),
		S3: $(infra.files.endpoint), REGION: $(infra.files.region), TLS: $(infra.files.tls)}}`)).To(beIn(claim.Ready))
	w.Expect(w.env("DB")).To(And(HavePrefix("postgres://"), HaveSuffix("?sslmode=require"),
		ContainSubstring(fmt.Sprintf(":%s@%s:", url.QueryEscape(w.env("DB_PASSWORD")), w.env("DB_HOST")))))
	w.Expect(w.env("CACHE")).To(HavePrefix("rediss://:%s@", url.QueryEscape(w.env("CACHE_PASSWORD"))))
	w.Expect(w.env("S3")).To(Equal("s3." + w.env("REGION") + ".amazonaws.com:443"))
	w.Expect([]string{w.env("SSL"), w.env("TLS")}).To(Equal([]string{"require", "true"}))
	w.expectOnlyInSecrets(w.env("DB"))
	w.expectOnlyInSecrets(w.env("CACHE"))
}
