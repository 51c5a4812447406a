// Package importer turns a Terraform module into an infrastructure type of a catalog.
//
// A type is two CUE files. The generated one is rewritten by every import, and carries a checksum so that an edit to
// it is never lost unnoticed. The author's is written once, and unifies with it.
//
// CUE cannot override a default: two cancel each other. So the generated file keeps the module's defaults as data,
// and makes each a CUE default only where the author's #defaults has none.
//
// A validation is carried only as far as it is certain. The rest is left to Terraform, and reported.
package importer
