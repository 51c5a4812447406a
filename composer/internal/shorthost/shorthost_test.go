package shorthost_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/internal/shorthost"
)

func TestIn(t *testing.T) {
	for name, tc := range map[string]struct {
		output, text string
		want         []string
	}{
		"a host":                     {"host", "db-rw", []string{"db-rw"}},
		"a qualified host":           {"host", "db-rw.data.svc", nil},
		"a word that is no host":     {"database", "app", nil},
		"an address":                 {"primary", "db:5432", []string{"db"}},
		"a URL":                      {"url", "postgres://app:pw@db/app?sslmode=disable", []string{"db"}},
		"a qualified URL with users": {"url", "postgres://app:1234@db.data.svc:5432/app", nil},
		"a list":                     {"peers", `["a:1","b.data:2","c:3"]`, []string{"a", "c"}},
		"a URL with several hosts":   {"url", "mongodb://a.data:1,b:2/app", []string{"b"}},
		"a connection string":        {"dsn", "host=db dbname=app", []string{"db"}},
		"a template":                 {"url", "redis://:$(self.password|urlencode)@cache:$(self.port)", []string{"cache"}},
		"an ARN":                     {"arn", "arn:aws:s3:::assets", nil},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(shorthost.In(tc.output, tc.text)).To(Equal(tc.want))
		})
	}
}
