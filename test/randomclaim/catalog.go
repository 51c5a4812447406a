package randomclaim

import "github.com/purlin-dev/purlin/composer/catalog"

// Catalog returns the built-in templates and types, in environments that offer all that a claim can ask for.
func Catalog() (*catalog.Catalog, error) { return catalog.Load(files) }

var files = catalog.Files{"catalog.cue": `package platform

import "purlin.dev/std"

std.#Catalog
workloads: std.workloads
types: std.types
environments: [string]: values: std.environments.default.values
environments: [string]: {expose: std.environments.default.expose, pools: {a: std.environments.default.pools.arm64, b: std.environments.default.pools.gpu}}
environments: ingress: routes: internal: {className: "vpn", clusterIssuer: "own"}
environments: gateway: routes: internal: gateway: name: "vpn"
environments: ingress: routes: {className: "nginx", clusterIssuer: "acme", annotations: "example.com/tier": "edge"}
environments: gateway: routes: {kind: "Gateway", gateway: namespace: "edge"}
environments: [string]: {
	"types": [for name, _ in std.types {name}]
	imports: {bucket: ["*"], queue: ["*"], postgres: ["*"]}
	sources: [string]: open: true
	sources: {a: _, b: _}
	backends: a: hcl: "backend \"local\" { path = \"{state}\" }"
}
`}
