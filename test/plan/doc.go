// Package plan tests "purlin plan" with real OpenTofu and modules that need no
// provider, under the build tag e2e. The states come from real applies: to files, to
// a real API server and to an HTTP backend. test/modules plans with the AWS provider.
package plan
