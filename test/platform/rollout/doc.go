// Package rollout takes a fleet of claims through three versions of a catalog, on a real control plane.
// It has a plane of its own, since a rollout moves every claim of its cluster.
package rollout
