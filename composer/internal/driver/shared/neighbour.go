package shared

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
)

// neighbour is ownerOf, for a claim of this namespace.
func neighbour(v driver.View, n *driver.Node) (owner, []driver.Finding) {
	ref := n.Shared
	live, answered := v.Get(claim.ObjectRef{APIVersion: claim.APIVersion, Kind: claim.Kind, Name: ref.Claim})
	if !answered {
		return owner{}, driver.Unanswered()
	}
	var f driver.Finding
	switch o := readOwner(v, n, live); {
	case live == nil || live.Terminating():
		f = driver.Waiting("OwnerMissing", "waits for the claim "+ref.Claim+", which is not in this namespace")
	case !o.lists(v.Name()) && o.current():
		f = driver.Refusal(reasonNotShared, fmt.Sprintf("cannot use %s; that entry must exist, and list %s in its shareWith", ref.Describe(), v.Name()))
	case !o.lists(v.Name()):
		f = driver.Waiting(reasonNotReady, "waits for "+ref.Describe())
	default:
		why := ref.Objection(o.entry.Shared.Type, graph.Export{})
		if why == "" {
			return o, nil
		}
		f = driver.Refusal(reasonNotShared, why)
	}
	return owner{}, []driver.Finding{f}
}

func keyOf(n *driver.Node) string { return strings.TrimPrefix(n.Shared.Node, "infra.") }

// everything returns all the outputs of a neighbour's entry.
func (o owner) everything(v driver.View, n *driver.Node) driver.Outputs {
	values := map[string]driver.Value{}
	for name, value := range o.status.Outputs[keyOf(n)] {
		values[name] = driver.Value{JSON: value}
	}
	for name, at := range o.entry.Shared.Secrets {
		delete(values, name) // The status shows it masked, if at all.
		// Only a Secret that is marked as the owner's: a status is no licence to read any other.
		secret, _ := v.Get(driver.Secret(at.Name))
		if value := driver.ReadSecretKey(secret, at.Key); value != nil && secret.Label(claim.LabelClaim) == n.Shared.Claim {
			values[name] = driver.Value{JSON: value, Sensitive: true, Salt: secret.UID()}
		}
	}
	return driver.Outputs{Values: values, Owner: cmp.Or(o.status.Node(n.Shared.Node+graph.CompanionsSuffix).Object, o.entry.Object)}
}
