package compat_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/authoring/compat"
)

func TestAnIdentityThatStopsWorkingOnPeersBreaks(t *testing.T) {
	g := NewWithT(t)
	with := func(onPeers string) version {
		return version{
			typ: `access: some: [{role: "viewer", resources: ["a"]}]`,
			top: `workloads: {service: std.workloads.service, job: std.workloads.job, offloading: std.workloads.offloading,
				identity: std.#Identity & {objects: {}, accounts: app: onPeers: ` + onPeers + `}}`,
		}
	}
	g.Expect(compat.Compare(with("true").load(g), with("false").load(g))).To(ConsistOf(And(
		HaveField("Level", compat.Breaking), HaveField("Message", ContainSubstring("now refused on a peer")))))
	g.Expect(compat.Compare(with("false").load(g), with("true").load(g))).To(BeEmpty())
}
