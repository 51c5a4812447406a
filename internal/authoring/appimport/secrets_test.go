package appimport

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestSecretsLeaveTheText(t *testing.T) {
	for _, c := range []struct{ field, name, value, want string }{
		{"env", "DB_PASSWORD", "x", "HIDDEN"},
		{"env", "API_KEY_2", "-Xq9", "HIDDEN"},
		{"env", "SECRET", "/Ab/cd", "HIDDEN"},
		{"env", "BROKER", "amqp://me:p@ss@mq/", "amqp://me:HIDDEN@mq/"},
		{"env", "BROKERS", "amqp://me:a@mq/ amqp://me:b@mq/", "HIDDEN"},
		{"env", "CONNECTION", "Host=db;Password=x", "HIDDEN"},
		{"env", "HOOK", "https://example.com/?token=x", "HIDDEN"},
		{"env", "GREETING", "say open-sesame", "HIDDEN"},
		{"env", "TLS_KEY", "/etc/tls/tls.key", ""},
		{"env", "USE_AUTH", "true", ""},
		{"env", "DB_PASSWORD", "$(infra.db.password)", ""},
		{"env", "URL", "pg://me:$(PASSWORD)@db", ""},
		{"args", "--requirepass", "x", "HIDDEN"},
		{"args", "--no-auth", "--verbose", ""},
		{"args", "", "--token=x", "--token=HIDDEN"},
		{"args", "", "--tls-key=/etc/tls/tls.key", ""},
		{"args", "-c", "serve --password x", "HIDDEN"},
		{"args", "-c", `serve --password "$PASSWORD"`, ""},
		{"files", "/etc/app.xml", "<password>x</password>", "HIDDEN"},
		{"files", "/etc/app.json", `{"token": "x"}`, "HIDDEN"},
		{"files", "/etc/tls.pem", "-----BEGIN PRIVATE KEY-----", "HIDDEN"},
		{"files", "/etc/.htpasswd", "me:x", "HIDDEN"},
		{"files", "/etc/auth.conf", "level = info", ""},
	} {
		t.Run(c.field+" "+c.value, func(t *testing.T) {
			if c.want == "" {
				c.want = c.value
			}
			d := &draft{secretValues: map[string]bool{"open-sesame": true}}
			got := d.withoutSecrets(text{nil, c.field, c.name, c.value}, func(text, string, string) string { return "HIDDEN" })
			NewWithT(t).Expect(got).To(Equal(c.want))
		})
	}
}
