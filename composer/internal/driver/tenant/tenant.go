// Package tenant is the policy that keeps a claim from the host names and address
// ranges of others. It asks the cluster only while a node is gaining one.
package tenant

import (
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tenancy"
)

// Policy has a say in nodes of every kind.
type Policy struct{}

var (
	_ driver.Policy   = Policy{}
	_ driver.Recorder = Policy{}
)

// Admit implements driver.Policy.
func (Policy) Admit(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	return append(checkHosts(v, c.Step), checkRanges(v, n, c)...)
}

// Review has nothing to add.
func (Policy) Review(_ driver.View, _ *driver.Node, s claim.NodeStatus) claim.NodeStatus { return s }

// namespaceOf returns the claim's Namespace, or why its allowances are not known.
func namespaceOf(v driver.View) (resource.Object, []driver.Finding) {
	namespace, _ := v.NamespaceObject()
	if namespace == nil {
		f := driver.Waiting("NamespaceUnseen", "waits for Crossplane to see the Namespace "+v.Namespace()+", which may limit its hosts and address ranges")
		f.Brief = true
		return nil, []driver.Finding{f}
	}
	return namespace, nil
}

// checkRanges judges the ranges that come from outputs. The others were judged when the claim was expanded.
func checkRanges(v driver.View, n *driver.Node, c driver.Change) []driver.Finding {
	if len(n.Ranges) == 0 || !c.Writes() {
		return nil
	}
	var findings []driver.Finding
	for _, r := range n.Ranges {
		cidr := ref.Fill(r.Value, func(from ref.Ref) (ref.Value, bool) {
			id, name := from.Output()
			value := v.Node(id).Current.Values[name].JSON
			return value, value != nil
		})
		if !tenancy.NeedsAllowance(cidr, r.Routed) {
			continue
		}
		namespace, unknown := namespaceOf(v)
		if unknown != nil {
			return unknown
		}
		if why := tenancy.RefuseRange(cidr, r.Routed, namespace.Annotation(claim.AnnotationAllowedRanges)); why != "" {
			findings = append(findings, driver.Refusal("RangeNotAllowed", "cannot take its "+r.Name+" from "+r.Value+", which "+why))
		}
	}
	return findings
}
