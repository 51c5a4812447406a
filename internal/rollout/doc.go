// Package rollout moves the claims of the stable channel to another version of the catalog, in waves of namespaces.
//
// A claim is moved by pinning it to that version's revision of the Composition, in Crossplane's own way: the update
// policy Manual and a reference. Its selector is never touched, so taking the pin off gives it exactly what it had.
// After the last wave the revision becomes the channel's, and the pins come off.
//
// There is no controller. All that must last is in the cluster: one State, and a Mark on each pinned claim, written
// with its pin. Any number of processes may drive a rollout, and any may end at any point. Clocks are not stored, so
// a process that takes over starts a soak or a timeout again, which only ever makes it wait longer.
package rollout
