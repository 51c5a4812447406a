// Package fleet tests examples/fleet and the commands for a cluster, end to end.
//
// Real Flux syncs a copy of the example from a Git server and a registry on
// loopback, and so installs the catalog, the tenants and the claims. The tests
// then commit to that copy, and run the purlin binary as a person would.
//
// The plane already runs the controllers and the function, so the two steps
// that would install them hold stand-ins.
package fleet
