// Package kustomize tests claims with the real Kustomize. It needs no cluster.
package kustomize
