package modules_test

import (
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

func TestNoSensitiveVariableIsPublished(t *testing.T) {
	const config = "variable \"password\" { sensitive = true }\nvariable \"size\" { sensitive = false }\n"
	for name, tc := range map[string]struct{ file, text, want string }{
		"Native":        {"m/terraform.tfvars", "size = 1\npassword = \"hunter2\"", "m/terraform.tfvars:2: sets the sensitive variable password"},
		"JSON":          {"m/a.auto.tfvars.json", `{"password": "hunter2"}`, "m/a.auto.tfvars.json:1: sets the sensitive variable password"},
		"MarkedInJSON":  {"m/a.auto.tfvars", `token = "hunter2"`, "sets the sensitive variable token"},
		"Unreadable":    {"m/terraform.tfvars", `password "hunter2"`, "m/terraform.tfvars:1: is no valid file"},
		"Plain":         {"m/terraform.tfvars", "size = 1\npassword = null", ""},
		"LeftOut":       {"m/prod.tfvars", `password = "hunter2"`, ""},
		"AnotherModule": {"n/terraform.tfvars", `password = "open"`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, err := modules.Files(fstest.MapFS{
				"m/main.tf":      {Data: []byte(config)},
				"m/more.tf.json": {Data: []byte(`{"variable": {"token": {"sensitive": true}}}`)},
				tc.file:          {Data: []byte(tc.text)},
			})
			if tc.want == "" {
				g.Expect(err).NotTo(HaveOccurred())
				return
			}
			g.Expect(err).To(MatchError(And(ContainSubstring(tc.want), Not(ContainSubstring("hunter2")))))
		})
	}
}
