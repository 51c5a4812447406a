//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
)

func TestWiringAndRotation(t *testing.T) {
	n := newTenant(t, "wire")
	n.PublishModules("testdata/modules")
	c := n.Claim("shop", appWithDatabase)
	c.Edit(addGrants)
	c.Edit(`workers: {cache: {image: "cache:1", inherit: false, env: {HOST: $(infra.db.host)}}}`)
	status := c.Await(claim.Ready)

	t.Log("A list arrives as a list.")
	var subnets []any
	c.Expect(json.Unmarshal(status.Outputs["net"]["subnetIds"], &subnets)).To(Succeed())
	c.Expect(subnets).To(HaveLen(2))
	c.Expect(c.One(scenario.Terraform, "infra.db").Get("spec", "vars")).To(ContainElement(map[string]any{"name": "subnet_ids", "value": subnets}))
	c.Expect(string(status.Outputs["grants"]["subnets"])).To(Equal("2"))

	t.Log("A password arrives intact: in a module, in a variable, and in a URL.")
	expectPassword := func() string {
		password := c.Outputs("infra.db")["password"]
		c.Expect(c.Outputs("infra.grants")).To(HaveKeyWithValue("login", "app:"+password))
		c.Expect(c.Env("app")).To(HaveKeyWithValue("PASSWORD", password))
		c.Expect(url.Parse(c.Env("app")["DATABASE_URL"])).To(And(HaveField("User", url.UserPassword("app", password)), HaveField("Port()", "5432")))
		return password
	}
	old := expectPassword()
	c.Expect(c.Env("workers.cache")).To(HaveLen(1), "a pod gets only what it asked for")

	t.Log("A new one replans the module and rolls the pods that use it. Old pods keep theirs.")
	oldPod, cache := c.One(scenario.Pod, "app"), c.Template("workers.cache")
	plane.Kubelet.Steer(n.Namespace, func(pod *corev1.Pod) kubelet.Behaviour {
		if pod.Labels[claim.LabelNode] == "app" && pod.Name != oldPod.Ref().Name {
			return kubelet.Unready
		}
		return kubelet.Healthy
	})
	c.Settle()
	c.Expect(plane.Cloud.RotatePassword(c.Cloud("infra.db"))).To(Succeed())
	c.CheckDrift("infra.db")
	c.Eventually(c.Objects).WithArguments(scenario.Pod, "app").Should(HaveLen(2))
	c.Reconcile()
	c.Expect(c.EnvOf(scenario.As[corev1.Pod](oldPod).Spec.Containers[0])).To(HaveKeyWithValue("PASSWORD", old))

	plane.Kubelet.Steer(n.Namespace, nil)
	c.AwaitGone(oldPod)
	c.Settle()
	c.Expect(expectPassword()).NotTo(Equal(old))
	c.Expect(c.Template("workers.cache")).To(Equal(cache))
	c.Expect(c.Objects(scenario.Secret, "app")).To(HaveLen(1), "the old password is retired")
}

func TestAccessGrantsARole(t *testing.T) {
	c := newTenant(t, "wire-access").ClaimFile(scenario.Path("examples/hello/claim.yaml"))
	c.Await(claim.Ready)
	expectInOrder(c.Tenant,
		applied("infra.assets", 1), changed(scenario.Terraform, "identity", 1),
		applied("identity", 1), changed(scenario.Deployment, "app", 1))

	account, identity := c.One(scenario.ServiceAccount, "app"), c.One(scenario.Terraform, "identity")
	c.Expect(c.Template("app").Spec.ServiceAccountName).To(Equal(account.Ref().Name))
	c.Expect(c.Outputs("identity")["role_arns"]).To(MatchJSON(fmt.Sprintf(`{"app": %q}`, account.Annotation("eks.amazonaws.com/role-arn"))))
	granted := func() string {
		events, err := plane.Cloud.Events(c.Cloud("identity"))
		c.Expect(err).NotTo(HaveOccurred())
		return fmt.Sprint(events[len(events)-1].Settings["roles"])
	}
	c.Expect(granted()).To(And(ContainSubstring("s3:GetObject"), ContainSubstring(c.Outputs("infra.assets")["arn"]+"/*"), Not(ContainSubstring("s3:PutObject"))))

	c.Edit(`app: {access: {assets: readWrite}}`)
	c.Await(claim.Ready)
	c.Expect(granted()).To(ContainSubstring("s3:PutObject"))

	t.Log("A grant stays for as long as pods that had it do.")
	plane.Kubelet.Steer(c.Namespace, kubelet.WithImage("web:2", kubelet.Unready))
	c.Edit(`app: {image: "web:2", access: {assets: read}}`)
	c.AwaitNode("app", claim.Progressing, "RollingOut")
	c.Reconcile()
	c.Expect(granted()).To(ContainSubstring("s3:PutObject"))
	plane.Kubelet.Steer(c.Namespace, nil)
	c.Await(claim.Ready)
	c.Expect(granted()).NotTo(ContainSubstring("s3:PutObject"))

	t.Log("A role holds no data, so it goes with the last access.")
	c.Edit(`app: {access: null}`)
	c.AwaitGone(identity)
	c.Expect(c.Actions("identity")).To(HaveExactElements("create identity", "update identity", "update identity", "destroy identity"))
}
