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
//
// # Why it is built this way
//
// Holding. Crossplane also removes the fields that a function omits. So each
// object carries the manifest that was last released, and to hold it is to send
// that again. It goes with the resourceVersion that it was read at, so that a
// stale read cannot undo a release. The API server ignores that version once the
// object is gone, so the admission policy purlin-stale-read refuses that write.
//
// The last healthy release. tofu-controller and Flux drop Ready on every periodic
// run. So status.nodes[].passed remembers which release of which objects passed.
// To lose that costs only a wait.
//
// Checks. They share no state and all read the same Change, as `purlin diff`
// does. So their order does not matter, and the gravest finding decides.
//
// Timers. Events drive a claim, and a wait for time alone asks for a call when it ends.
// Purlin polls only while Crossplane may miss an event, as when its circuit breaker has
// opened during a rollout. ttl.go has the intervals.
//
// No clock in what is stored. Deadlines count from the time that the API server
// recorded for Crossplane's last change, and a canary's pause is its
// minReadySeconds. So replicas of the function agree.
//
// Generated secrets. Entropy comes with the request, as the clock does. A draw
// goes only into its own immutable Secret, which is first looked up by name, and
// only the stored value is ever used. So a lost or repeated response does no harm.
//
// Staged removal. Dropping a Usage releases it at once, and dropping an object
// that a Usage names wedges the claim. So a dependant goes first, then its Usage,
// and then what it used. Only the Usage of a pinned source replays a deletion,
// since a replay could destroy an object that is still wanted. A retained object
// outlives its claim, so it holds no Usage on the claim's other objects.
package engine
