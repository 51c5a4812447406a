// Package peers tests Purlin with real Liqo, between real clusters that run real pods. No registry serves Liqo's
// programs, so the tests need the tags e2e and liqo, and take the programs by path, as CONTRIBUTING.md shows.
//
// Liqo 1.2.0 comes from its chart, on a home cluster and three peers, each with a real node. The tests show that:
//
//   - examples/burst answers from the peer through the Service at home, and the peer gets the app's Secret and no other.
//   - examples/waves goes home, to Europe, and then to the rest. A release that crashes is rolled back, and reaches no peer.
//   - A canary on a peer goes first. One that crashes is rolled back, and purlin status quotes its log.
//   - When a peer is cut off, the claim is Degraded and names it, the Service answers from home, and a release waits at its wave.
//   - A pod with access has a token of the home cluster for its ServiceAccount, good only for the cloud's audience.
//   - A claim peers a cluster through the real provider and liqoctl, runs a pod there, and unpeers when it is deleted.
//   - The real provider applies and destroys the offload module, and an edit is refused.
//   - No peer's etcd has ever held a marker from any kind of Secret that is Terraform's, and a change to DenyList is refused.
//     Every story ends with such a search, and with the remote namespaces gone under deletionPolicy: Delete.
//
// They leave out:
//
//   - Liqo's networking, whose tunnel needs WireGuard or a tun device, which unprivileged nodes lack. The harness routes
//     between the clusters, whose ranges do not overlap, so no address is remapped.
//   - liqoctl in a runner's pod. tofu-controller is a stand-in that runs real OpenTofu, and liqoctl acts as the administrator.
//   - The cloud. The bucket, the role and EKS's pod identity webhook are stand-ins, so no token has been shown to AWS.
//   - DenyList, volumes and jobs on a peer, and a podOffloadingStrategy other than Local.
//
// CI runs test/liqo in their place. Its stand-in for Liqo has no pod webhook and no storage, and must go through the
// states that test/liqo/testdata/trace.yaml records from the real one.
//
// Each cluster has its own API server, CA, DNS, registry and real node. The control planes share the test's network
// namespace, which routes between those of the nodes and has no way out. A packet filter there cuts a peer off.
// Liqo's telemetry is not installed.
package peers
