// Package release advances a claim's objects towards its graph.
//
// One pass surveys what exists, takes each node in release order, and ends with
// four steps over the whole:
//
//	survey   index what exists, and find what Crossplane no longer shows
//	bind     fill references from outputs; the result's digest is the revision
//	aim      pick what to send: a stage, a kept run, a rollback, or the node itself
//	assess   apply the health rules to it
//	guard    refuse a change that would lose or leak data, or take a name
//	decide   release, hold or wait
//	narrow   take away the grants that no pod has any more
//	retire   drop what nothing needs, and watch it until it is gone
//	usages   order the teardown
//	report   status, and when to look again
//
// Crossplane deletes what a function leaves out, so a pass starts by holding
// everything that exists. An object changes only by being released, and goes
// only by being retired.
//
// The only memory is the cluster: a record on each object, and the claim's
// status. Losing the status costs a wait, and nothing else.
package release
