// Package plain reads, writes and compares plain data: what encoding/json decodes into an any.
//
// Every call does that for each object's manifest and record, and encoding/json would be a third of
// its cost. This package is quick for the compact JSON that the composer writes, and hands anything
// else to encoding/json, which defines what is right. Tests and fuzzing hold it to that.
package plain
