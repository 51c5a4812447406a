// Package e2e tests Purlin under real Crossplane, with one file for each behaviour. The tests carry the build tag e2e,
// share one control plane, and are written with package scenario. Those named TestPromise are the promises that
// Purlin makes, by number.
package e2e
