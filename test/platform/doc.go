// Package platform tests a platform team's work from end to end, on a control plane of its own.
//
// It imports a module into examples/catalog, pushes the packages to a registry on loopback, and has Crossplane's package
// manager install the Configuration. The function that serves every test is the binary from the pushed Function package.
package platform
