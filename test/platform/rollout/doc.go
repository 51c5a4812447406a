// Package rollout takes a fleet of claims through three versions of a catalog, on a real control plane.
// It has a plane of its own, since a rollout moves every claim of its cluster.
//
// It takes 60 claims in three environments to a version with a renamed parameter and a moved module, and then
// stops and undoes a broken one. Each claim has a pod and that parameter, and nine run the module. Crossplane,
// Flux's source-controller and OpenTofu are real. The kubelet and tofu-controller are stand-ins.
package rollout
