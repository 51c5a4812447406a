// Package limit rolls out the largest claim that Purlin accepts. It has a control plane of its own, so that it slows no other test.
package limit
