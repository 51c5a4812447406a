// Package modules tests the Terraform modules behind the built-in types.
//
// With the build tag e2e, OpenTofu and the real AWS provider take each AWS module through its life against moto.
// The Liqo modules are checked against the schema of Liqo's provider, and run with the provider itself when
// LIQO_PROVIDER_BIN names its binary. No test reaches AWS or makes a real peering.
package modules
