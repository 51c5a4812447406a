//go:build e2e

package node

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// Each pod is broken for real, so the words are the kubelet's, the runtime's or the scheduler's own.
func TestStatusNamesTheCause(t *testing.T) {
	n := newTenant(t, "causes")
	cases := map[string]struct{ spec, cause string }{
		"pull": {
			`app: {image: "%s:absent", port: 8080}`,
			`(?s)pod pull-\S+: (ErrImagePull|ImagePullBackOff).*server:absent.*not found`,
		},
		"crash": {
			`app: {image: "%s:crashing", port: 8080}`,
			`(?s)pod crash-\S+: CrashLoopBackOff: app exited with 3.*cannot open the ledger`,
		},
		"root": {
			`app: {image: "%s:root", port: 8080}`,
			`(?s)pod root-\S+: CreateContainerConfigError.*image will run as root.*security\.runAsUser`,
		},
		"large": {
			`app: {image: "%s:1", port: 8080, resources: {requests: {cpu: 900}}}`,
			`(?s)pod large-\S+: Unschedulable.*Insufficient cpu`,
		},
		"migration": {
			`{app: {image: "%s:1", port: 8080}, jobs: {migrate: {when: BeforeRollout, env: {FAIL: column "total" exists}}}}`,
			`(?s)app is waiting: jobs.migrate.*pod migration-migrate-\S+: migrate exited with 3.*column "total" exists`,
		},
	}
	for name, tc := range cases {
		n.Claim(name, tc.spec, server)
	}
	for name, tc := range cases {
		n.Eventually(cluster.Run).WithArguments(t.Context(), "purlin status -n causes "+name).WithPolling(2 * time.Second).Should(MatchRegexp(tc.cause))
	}
}
