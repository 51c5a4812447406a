// Package terraform drives a module through tofu-controller: which plans may be
// applied, whose state it is, and what the controller's status really says.
//
// # The plan gate
//
// The plan that was read must be the plan that is applied. The Terraform object goes through four steps.
//
//  1. Rest. It has no approvePlan, and has disableDriftDetection. Each interval makes a plan, so drift shows as a pending one.
//  2. Read. A plan is pending, and was made for this generation. Its Secret has the JSON. The driver lists its risks, and the
//     engine approves it or asks a person.
//  3. Apply. It gets approvePlan: auto and a fuse, in a write that carries the resourceVersion that was read. fuse.go says why
//     a plan is not approved by its id, and why there are two kinds of fuse. A Usage keeps the Secret of the second kind.
//  4. Return. Both are removed. The node has passed by then, so dependants do not wait for the empty plan that follows.
//
// With a plan pending, the controller plans again only for a new spec or a new revision of the source. The resourceVersion
// guards against the first. Against the second, each node has its own copy of its source, which never moves. That copy is
// fetched before the Terraform object names it, and a Usage keeps it until the object has gone. A source that cannot be
// pinned can move in the instant before an approval arrives, and the plan that follows may then be applied unread.
//
// # What is not used
//
// The controller's dependsOn leaks finalizers, so Usages order a teardown. A Terraform object with the controller's own
// suspend never finishes deleting, so a claim's suspend is the engine's.
package terraform
