package catalog

import (
	"list"
	"regexp"
	"strings"
)

// The labels of a claim's resources: its own names, and the tenant's labels. Google takes only
// lower-case letters, digits, - and _, so acme.example/Owner becomes acme_example_owner.
_labels: {
	node: _

	let all = [
		{name: "purlin-namespace", text: node.namespace},
		{name: "purlin-claim", text: node.claim},
		if node.labels != _|_ for k, v in node.labels {name: k, text: v},
	]
	let mapped = [for l in all {
		name:  l.name
		key:   regexp.ReplaceAll("[^-_a-z0-9]", strings.ToLower(l.name), "_")
		value: regexp.ReplaceAll("[^-_a-z0-9]", strings.ToLower(l.text), "_")
	}]
	let faults = [
		for l in mapped if l.key !~ "^[a-z].{0,62}$" {
			"the Namespace's label \(l.name) must start with a letter and have at most 63 characters on Google Cloud"
		},
		for i, a in mapped for b in list.Drop(mapped, i+1) if a.key == b.key {
			"the labels \(a.name) and \(b.name) would both be \(a.key) on Google Cloud"
		},
	]

	out: {if len(faults) == 0 for l in mapped {(l.key): l.value}}
	problems: {if len(faults) > 0 {"": faults[0] + "; ask the platform team to change tenants.labels"}}
}
