// Package oci builds, saves, pushes and pulls the OCI artifacts of a platform, with no container engine: Crossplane's
// Configuration and Function packages, and a Flux artifact of Terraform modules.
//
// A build reads no clock and records no owner or path of the machine, so one build of Purlin gives the same digest for
// the same content.
package oci
