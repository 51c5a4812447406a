// Package modules tests the Terraform modules behind the built-in types.
//
// With the build tag e2e, OpenTofu and the real AWS provider take each AWS module through its life against moto.
// They also make the hello example's bucket and role, for its server and for "purlin plan".
//
// The modules of examples/gcp are validated and planned with the real Google provider, and never applied.
//
// The Liqo modules are checked against the schema of Liqo's provider. With the tags e2e and liqo they run with the
// provider itself, which LIQO_PROVIDER_BIN must name. No test reaches a cloud or makes a real peering.
package modules
