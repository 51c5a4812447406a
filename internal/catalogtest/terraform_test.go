package catalogtest

import (
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	. "github.com/onsi/gomega"
)

func TestRefusalNamesItsVariable(t *testing.T) {
	for name, code := range map[string]string{
		"a given value":        `  port = jsondecode(file("values.json"))["port"]`,
		"the module's default": `variable "port" {`,
	} {
		t.Run(name, func(t *testing.T) {
			d := tfjson.Diagnostic{Summary: "Invalid value", Detail: "Too low.", Snippet: &tfjson.DiagnosticSnippet{Code: code}}
			NewWithT(t).Expect(refusal(d)).To(Equal("port: Invalid value: Too low."))
		})
	}
}
