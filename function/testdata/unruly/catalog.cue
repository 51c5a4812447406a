// A catalog whose types take as much as their claims tell them to.
package catalog

import (
	"list"
	"strings"

	"purlin.dev/std"
)

std.#Catalog
workloads:    std.workloads
environments: std.environments
types: bucket: std.types.bucket

// Takes time that grows with the cube of n.
types: spin: {
	#params: n: *0 | int
	module: {source: "purlin-modules", path: "spin"}
	let steps = list.Range(0, #params.n, 1)
	vars: found: [for a in steps if list.Contains([for b in steps {list.Sum(steps) + a + b}], -1) {a}]
}

// Takes n megabytes at once.
types: hog: {
	#params: n: *0 | int
	module: {source: "purlin-modules", path: "hog"}
	let megabyte = strings.Repeat("x", 1000000)
	vars: size: len(strings.Replace(strings.Repeat("y", #params.n), "y", megabyte, -1))
}
