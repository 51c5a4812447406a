// Package controlplane runs a real Kubernetes control plane and real Crossplane on loopback, for end-to-end tests
// and the demo.
//
// Real are etcd, kube-apiserver, kube-controller-manager, kube-scheduler, Crossplane (holding only its chart's rights
// and the caller's ClusterRoles), OpenTofu and, on request, Flux. The kubelet and the cloud are stand-ins. So is
// tofu-controller, unless TOFU_CONTROLLER_BIN names the real one's manager.
//
// Some of these programs bind every interface or a fixed port, so a plane starts only in a network namespace of its
// own, which needs Linux:
//
//	func TestMain(m *testing.M) {
//		purlin, err := controlplane.BuildPurlin(ctx)
//		...
//		controlplane.Isolate()
//		plane, err = controlplane.Start(ctx, controlplane.Config{Function: purlin, Manifests: ...})
//		...
//		code := m.Run()
//		plane.Stop()
//		os.Exit(code)
//	}
//
// One plane serves many tests, each in a tenant namespace of its own. With PURLIN_KEEP set, Stop leaves the plane's
// folder, and so its logs, behind.
package controlplane
