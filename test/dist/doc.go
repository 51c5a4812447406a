// Package dist tests the ways in which Purlin reaches a user: `go install` from a Git repository, an archive from
// `make dist`, and the packages that `make packages` pushes. Each binary is run after its source has been deleted.
//
// The tests need Git and make, but no cluster. They carry the tag e2e because a release is built with -trimpath,
// which compiles every dependency once more. All of their builds use that flag, so that it is paid for once.
package dist
