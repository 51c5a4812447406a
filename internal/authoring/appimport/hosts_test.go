package appimport

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyAHostIsReplaced(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"A", "http://api/api", "http://HOST/api"},
		{"A", "amqp://api:api@api:5672", "amqp://api:api@HOST"},
		{"A", "ftp://api@api", "ftp://api@HOST"},
		{"A", "api:80,api:81", "HOST,HOST"},
		{"A", "api.team-a.svc.cluster.local", "HOST"},
		{"API_HOST", "api", "HOST"},
		{"", "--host=api", "--host=HOST"},
		{"MODE", "api", "api"},
		{"A", "https://api.example.com", "https://api.example.com"},
		{"A", "http://my-api:80", "http://my-api:80"},
		{"IMAGE", "api:2", "api:2"},
	} {
		t.Run(c.value, func(t *testing.T) {
			got := replaceHost(text{name: c.name, value: c.value}, &workload{hosts: []string{"api"}}, func(_, _ string) string { return "HOST" })
			NewWithT(t).Expect(got).To(Equal(c.want))
		})
	}
}
