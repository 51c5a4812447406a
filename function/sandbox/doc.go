// Package sandbox expands claims in child processes.
//
// CUE cannot be interrupted, a stack overflow cannot be recovered, and CUE's
// table of field names only grows. So the function never evaluates CUE itself.
// Each catalog has a child, which is this same program: the package's init
// takes over when it finds its variable in the environment, so a program that
// embeds the function, or a test, needs no code for it. A child ends itself
// when it passes a limit, and is replaced once it has grown.
package sandbox
