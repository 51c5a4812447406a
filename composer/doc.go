// Package composer is Purlin's pure core. Package expand turns a claim into
// a graph; Advance, here, compares that graph with a cluster and says what to
// send next. The function, the command line and the tests all run this code.
//
// Nothing here does I/O, reads a clock or draws a random number: the same Request gives the same Response.
//
// # What is stored
//
// A release must open whole what an earlier one stored, and must roll no pod. Golden tests pin all that follows.
//
// These annotations are on composed objects, under platform.purlin.dev/. An object whose annotations cannot be read is
// held as it is found, and its next release fixes them.
//
//   - intent: the released manifest, as JSON. It is accepted back only for the same kind and name. The data of a Secret
//     or a ConfigMap is not in it, and stays in that object's data.
//   - record: JSON with "v": 1, as driver.Record defines it. It names the node, the revision, the serial and stage of the
//     release, the edition of its defaults and its edges. It also holds what may change without a new revision, such as
//     retention, the approved plan, a retry and a rollback.
//   - fallback: the last healthy manifest, while a workload with rollback, or the identity node, is being released.
//   - handover: on a Service whose ports are changing, the port of the pods that each of them reaches.
//   - generated: on a generated Secret, the length and alphabet of each key, as JSON.
//
// These objects exist only for Purlin's own use.
//
//   - Secret <object>-shared-<digest>: a copy of those sensitive outputs of a shared entry that are in no Secret of the claim.
//   - Secret <object>-export-<digest>: the sensitive outputs that an entry exports, with a label for each claim of another
//     namespace that it lists. Such a claim asks for the Secret by its label, and for the owner only once it has found one.
//   - Secret <workload>-checksum-<digest>: a digest of each Secret and ConfigMap that the workload's env comes from. The
//     pods carry its name in the annotation checksum.
//   - Secret or ConfigMap <workload>-<digest>-<digest>: a copy of the one that an output names, for envFrom or a volume.
//     The annotation copy-of names the original.
//   - Secret <object>-fuse-<digest>: the fuse of an entry with Delete, only while it has a change to apply.
//   - ConfigMap <object>.purlin-lost: empty. It stands in the claim's resource refs for a Terraform object that a restore
//     left out, until that is sent again.
//   - ConfigMap <Job>-succeeded: the record of a run that has succeeded. The Job is then suspended, so that a copy without
//     its status starts no pod.
//   - OCIRepository or GitRepository <object>-source-<digest>: a node's pinned source. The annotation source names the one
//     that it copies.
//
// These names and fields are stored too.
//
//   - status.accepted has a key and a digest for each field of the last valid claim. status.tolerated has the breaches that
//     the claim had before their policies came. Expand lists breaches, and Advance judges them by these two.
//   - The key of a composed resource is purlin/<Kind>.<group>/<name>.
//   - A Terraform state is named <Terraform object's name>-<type>. That is the suffix of a Secret, or a key under <namespace>/.
//   - The Composition's input is of the kind Input in fn.purlin.dev/v1alpha1. It has the name of an environment, and the
//     catalog's files, with digests.json for the sources that were packaged with it.
package composer
