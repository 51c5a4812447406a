// Package workload holds the benchmarks' claims, and the requests that Crossplane sent for them.
package workload

import (
	"fmt"
	"strings"
)

// Sizes are the numbers of buckets in the claims that are recorded.
var Sizes = []int{3, 30, 300}

// The recorded claims have these values. Each ends in digits, and occurs nowhere else in a request, so that a variant
// is a replacement of bytes.
const (
	Namespace = "bench-00000"
	Image     = "ghcr.io/acme/shop:1.0.000000"
)

// Name returns the name of the recorded claim of a size.
func Name(buckets int) string { return fmt.Sprint("shop", buckets) }

// Claim returns, as YAML, an app that has the name of each of its buckets in its environment.
func Claim(namespace, name, image string, buckets int, versioning bool) string {
	var env, infra strings.Builder
	for i := range buckets {
		fmt.Fprintf(&env, "      B%03d: $(infra.b%03d.name)\n", i, i)
		fmt.Fprintf(&infra, "    b%03d:\n      bucket: {versioning: %t}\n", i, versioning)
	}
	return fmt.Sprintf(`---
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata: {name: %s, namespace: %s}
spec:
  app:
    image: %s
    port: 8080
    env:
%s  infra:
%s`, name, namespace, image, &env, &infra)
}
