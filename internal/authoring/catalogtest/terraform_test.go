package catalogtest

import (
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	. "github.com/onsi/gomega"
)

func TestRefusalNamesItsVariable(t *testing.T) {
	for name, snippet := range map[string]tfjson.DiagnosticSnippet{
		"a given value":        {Code: `  port = jsondecode(file("values.json"))["port"]`, Context: new(`module "type"`)},
		"the module's default": {Code: `variable "port" {`},
		"a bad declaration":    {Code: `  default = "x"`, Context: new(`variable "port"`)},
	} {
		t.Run(name, func(t *testing.T) {
			variable, why := refusal(tfjson.Diagnostic{Summary: "Invalid value", Detail: "Too\nlow.", Snippet: &snippet})
			NewWithT(t).Expect([]string{variable, why}).To(HaveExactElements("port", "Invalid value: Too low."))
		})
	}
}
