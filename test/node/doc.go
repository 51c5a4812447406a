// Package node tests Purlin where containers really run: on a site, which has a real node and is installed as the
// manual says. Run it with the build tag e2e, as root.
package node
