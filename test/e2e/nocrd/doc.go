// Package nocrd tests Purlin on a control plane of its own, where tofu-controller is not installed yet.
package nocrd
