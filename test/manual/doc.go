// Package manual runs the manual's sh blocks as they are written, on a real control plane with real Flux and a registry
// named registry.example.com. page.Runs says which blocks, and what each page's reader has already. It needs the tag e2e.
//
// The kubelet, tofu-controller and the built-in Terraform modules are stand-ins, and the function is a process.
// test/node runs the blocks that need real pods.
package manual
