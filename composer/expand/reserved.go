package expand

import (
	"regexp"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
)

// terraformOwn matches what tofu-controller and Terraform nodes keep in a
// namespace: state, plans, the runner's certificate, inputs and outputs.
var terraformOwn = regexp.MustCompile(`^(tfstate-|tfplan-|terraform-runner\.tls)|-[0-9a-f]{8}-(outputs$|inputs-)`)

// reserves reports whether the object is the platform's, so that no claim may
// name or make it.
func (x *expansion) reserves(kind, name string) bool {
	switch kind {
	case "Secret":
		return terraformOwn.MatchString(name) || slices.Contains(x.env.Runner.Secrets, name)
	case "ConfigMap":
		return strings.HasPrefix(name, "tfplan-")
	case "ServiceAccount":
		return name == x.env.Runner.ServiceAccountName || name == x.env.Flux.ServiceAccountName
	}
	return false
}

func (x *expansion) checkReserved(at claim.Path, kind, name string) {
	if x.reserves(kind, name) {
		x.problems.Add(at, "%s %s is the platform's own, and a claim cannot use it", kind, name)
	}
}
