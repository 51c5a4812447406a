// Package engine advances a claim's objects towards its graph. It knows no kind
// of node: all that differs between kinds is behind [driver.Driver].
//
// One call takes stock of what exists, takes each node in release order, and
// ends with three steps over the whole:
//
//	inventory  index what exists, and find what Crossplane no longer shows
//	gate       hold the node unless all that it needs has passed
//	target     have its driver select what to send; bind fills the references
//	assess     have its driver say how that is doing, and remember a pass
//	change     compare the target with what exists, once
//	check      collect findings about that change: the engine's, the driver's, the policies'
//	decide     release, hold or wait
//	protect    put retention, approval and suspension in force
//	retire     drop what nothing needs, and watch it until it is gone
//	usages     order the teardown
//	report     status, and when to look again
//
// Crossplane deletes what a function leaves out, so a call starts by holding
// everything that exists. An object changes only by being released, and goes
// only by being retired.
//
// The only memory is the cluster: a record on each object, and the claim's
// status. Losing the status costs a wait, and nothing else.
package engine
