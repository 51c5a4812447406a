// Package plan runs a real OpenTofu or Terraform plan for each Terraform node of
// some claims, in release order. It never applies.
//
// Each plan runs in a scratch copy of the module, on a scratch copy of the state,
// so the real state is read once and is never locked or written. An output that
// stays as it is passes to the node's dependants. Any other is unknown to them in
// Terraform's own sense: see unknown.go.
//
// A Report is built from the JSON form of each plan, and never from the program's
// text, so that every value in it has been through secrets.go.
package plan
