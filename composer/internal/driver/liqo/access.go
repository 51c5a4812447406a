package liqo

import (
	"slices"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

const tokensFlag = "--enable-apiserver-support"

// checkAccess refuses pods with a cloud role that could land on a peer which is sent no
// ServiceAccount token. Liqo would start them all the same, with no credentials.
func checkAccess(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	if len(n.Peers) == 0 || !c.Writes() || !slices.ContainsFunc(n.Objects, isAccount) || !driver.Serves(v, offloadingRef) {
		return nil
	}
	peers, known := virtualNodes(v)
	live, answered := v.Get(offloadingRef)
	var reachable []string
	for _, placement := range n.Peers {
		ids, listed := matching(v, placement)
		reachable, answered = append(reachable, ids...), answered && listed
	}
	if !known || !answered {
		return driver.Unanswered()
	}
	without := slices.DeleteFunc(selectedClusters(live), func(id string) bool {
		return !slices.Contains(reachable, id) || !slices.ContainsFunc(peers, func(peer resource.Object) bool {
			return peer.Text("spec", "clusterID") == id && !sendsTokens(peer)
		})
	})
	if len(without) == 0 {
		return nil
	}
	return []driver.Finding{driver.Refusal("AccessUnavailable", "has access, and its pods would get no token for their role on "+strings.Join(without, ", ")+
		"; run that virtual kubelet with "+tokensFlag+", or keep the pods from it with placement")}
}

// isAccount tells a workload that has access: only that one gets a ServiceAccount of its own.
func isAccount(o graph.Object) bool { return o.Ref.Kind == "ServiceAccount" }

// sendsTokens reads a boolean flag of a peer's virtual kubelet. Liqo's chart turns it on, and the last one counts.
func sendsTokens(peer resource.Object) (on bool) {
	for _, c := range peer.List("spec", "template", "spec", "template", "spec", "containers") {
		args, _ := c["args"].([]any)
		for _, a := range args {
			arg, _ := a.(string)
			if flag, value, valued := strings.Cut(arg, "="); flag == tokensFlag {
				parsed, _ := strconv.ParseBool(value)
				on = parsed || !valued
			}
		}
	}
	return on
}
