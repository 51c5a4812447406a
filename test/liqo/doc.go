// Package liqo tests offloading under real Crossplane and the real scheduler, with a stand-in for Liqo itself. The
// tests carry the build tag e2e. They have a control plane of their own, since Liqo's presence, its peers and their
// policies hold for a whole cluster.
package liqo
