// Package peers tests Purlin with real Liqo, between real clusters that run real pods. No registry serves Liqo's
// programs, so the tests need the tags e2e and liqo, and take the programs by path, as docs/testing.md shows.
//
// Liqo's networking is off. The harness routes between the clusters, whose ranges do not overlap.
package peers
