// A platform's catalog: what app teams may ask for, and on what terms.
package catalog

import "purlin.dev/std"

std.#Catalog

workloads: std.workloads

types: bucket: std.types.bucket
types: queue:  std.types.queue
