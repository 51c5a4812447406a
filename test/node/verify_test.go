//go:build e2e

package node

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
)

func TestAVersionThatAnswersWronglyIsRolledBack(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ rollout, says string }{
		// The job asks once, and a third of the pods are new: it must be led to the canary.
		"verify-canary":  {`{canary: [{percent: 50, pause: 2s}]}`, "did not pass jobs.smoke at canary step 1"},
		"verify-release": {`{}`, "as jobs.smoke failed"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTenant(t, name).Claim("web", `{rollback: true, app: {image: "%s:1", replicas: 2, port: 8080, rollout: %s}, workers: {mail: {port: 8080}},
  jobs: {report: {schedule: "@yearly"}, smoke: {when: Verify, args: [smoke, $(app.address)]}}}`, server, tc.rollout)
			c.Await(claim.Ready)
			requests := startTraffic(c, 8080)
			c.Edit(`app: {image: "%s:wrong"}`, server)
			c.Expect(c.AwaitNode("app", claim.Failed, claim.ReasonRolledBack).Message).To(ContainSubstring(tc.says))
			for _, id := range []string{"workers.mail", "jobs.report"} {
				c.AwaitNode(id, claim.Failed, claim.ReasonRolledBack)
			}
			c.Eventually(func() []string {
				var images []string
				for _, pod := range append(c.Objects(scenario.Pod, "app"), c.Objects(scenario.Pod, "workers.mail")...) {
					images = append(images, pod.List("spec", "containers")[0].Text("image"))
				}
				return images
			}).Should(And(HaveLen(3), HaveEach(server+":1")))

			c.Edit(`app: {image: "%s:2"}`, server)
			c.Await(claim.Ready)
			c.Expect(c.Image("workers.mail")).To(Equal(server + ":2"))
			requests.expectNoGap(c, "1", "wrong", "2")
		})
	}
}
