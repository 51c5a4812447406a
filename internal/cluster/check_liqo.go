package cluster

import (
	"context"

	"github.com/purlin-dev/purlin/internal/packaging/install"
)

// liqoPolicies looks for the policies that keep state from peers, in a cluster that could have one.
func (k *checker) liqoPolicies(ctx context.Context) {
	if _, err := k.resourceOf(kind{"offloading.liqo.io/v1beta1", "NamespaceOffloading"}); err != nil {
		return
	}
	k.policies(ctx, "Reflection", install.LiqoPolicies(), "no peer can arrive with DenyList, or change to it",
		"apply rbac/liqo.yaml from purlin package; until then, a new peer may be sent Terraform state")
}
