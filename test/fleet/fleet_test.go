//go:build e2e

package fleet

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/scenario"
	"github.com/purlin-dev/purlin/test/standin"
	"github.com/purlin-dev/purlin/test/standin/kubelet"
	"github.com/purlin-dev/purlin/test/tools"
)

const (
	image     = "registry.example.com/shop:"
	candidate = "apps/shop/base/kustomization.yaml"
	release   = "apps/shop/prod/kustomization.yaml"

	// The example's approvers, and someone who may edit a claim and no more.
	asOnCall = " --as oncall --as-group shop-oncall"
	asEditor = " --as editor"
	editor   = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: editor}
rules: [{apiGroups: [platform.purlin.dev], resources: [appwithinfras], verbs: [get, list, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: editor}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: editor}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: editor}]
`
)

// TestFleet is one history of commits, so each step starts where the last one ended.
func TestFleet(t *testing.T) {
	t.Parallel()
	for _, step := range []struct {
		name string
		run  func(dev, staging, prod *scenario.Claim)
	}{
		{"prod waits for approval", prodWaits},
		{"a commit rolls dev and then staging", commitRolls},
		{"a failure in dev stops there", failureStops},
		{"an invalid claim fails fast", invalidFailsFast},
		{"a hotfix ships past a database that cannot apply", hotfixShips},
		{"an override expires", overrideExpires},
	} {
		if !t.Run(step.name, func(t *testing.T) {
			step.run(synced(t, "shop-dev", "shop"), synced(t, "shop-staging", "shop"), synced(t, "shop-prod", "shop"))
		}) {
			break
		}
	}
	t.Run("a preview cleans up after itself", previewCleansUp)
}

// wanted returns the image that Flux has put in a claim.
func wanted(c *scenario.Claim) string { return c.Object().Text("spec", "app", "image") }

func prodWaits(dev, staging, prod *scenario.Claim) {
	// The preview of a later step comes up meanwhile.
	repo.write(dev, "previews/shop-pr-7.yaml", strings.ReplaceAll(repo.read(dev, "previews/shop.yaml.in"), "NUMBER", "7"))
	commit := repo.commit(dev, "Preview pull request 7")

	prod.Eventually(prod.Object).ShouldNot(BeNil())
	prod.Expect(dev.Status().Phase).To(Equal(claim.Ready))
	prod.Expect(staging.Status().Phase).To(Equal(claim.Ready))
	prod.AwaitNode("infra.net", claim.AwaitingApproval, "PlanPending")
	prod.Eventually(readiness("shop-prod")).Should(HavePrefix("False HealthCheckFailed"))
	prod.Expect(purlin(prod.Tenant, 0, "status shop")).To(ContainSubstring("purlin approve shop infra.net -n shop-prod"))

	prod.Apply(editor)
	prod.Expect(purlin(prod.Tenant, 2, "approve shop")).To(And(ContainSubstring("+ create module.cloud.terraform_data.this"), ContainSubstring("give --yes")))
	prod.Expect(purlin(prod.Tenant, 1, "approve shop --yes"+asEditor)).To(ContainSubstring("takes the approve verb"))
	prod.Reconcile()
	prod.Expect(prod.Actions("infra.net")).To(BeEmpty())

	prod.Expect(purlin(prod.Tenant, 0, "approve shop --yes"+asOnCall)).To(ContainSubstring("The plan itself cannot be shown"))
	db := prod.AwaitNode("infra.db", claim.AwaitingApproval, "PlanPending")
	prod.Expect(prod.Actions("infra.net", "infra.db")).To(Equal([]string{"create infra.net"}))
	purlin(prod.Tenant, 0, "approve shop infra.db --yes --only "+db.Approval)
	prod.Expect(prod.Object().Annotation(claim.AnnotationApprove)).To(Equal(db.Approval), "the spent token is dropped")
	purlin(prod.Tenant, 0, "status shop --wait --timeout "+patience.String())
	prod.Eventually(applied("shop-prod")).Should(Equal(commit))

	prod.Expect(staging.Status().Node("jobs.seed").Phase).To(Equal(claim.Ready))
	prod.Expect(prod.Status().Node("jobs.seed").ID).To(BeEmpty())
	prod.Expect(purlin(prod.Tenant, 0, "check")).To(And(MatchRegexp(`ok +Runner`), MatchRegexp(`ok +Modules`), ContainSubstring(" 0 failed")))
	prod.Expect(purlin(prod.Tenant, 0, "status -A")).To(MatchRegexp(`shop-prod +shop +Ready +5/5`))
}

func commitRolls(dev, staging, prod *scenario.Claim) {
	seed := dev.One(scenario.Job, "jobs.seed")
	plane.Kubelet.Steer(dev.Namespace, kubelet.WithImage(image+"1.5.0", kubelet.JobKeepsRunning))
	repo.replace(dev, candidate, "1.4.0", "1.5.0")
	commit := repo.commit(dev, "Try 1.5.0")

	dev.Eventually(func() string { return wanted(dev) }).Should(Equal(image + "1.5.0"))
	dev.AwaitNode("jobs.migrate", claim.Progressing, "Running")
	reconcile(dev, "shop-staging")
	dev.Expect(readiness("shop-staging")()).To(HavePrefix("False DependencyNotReady"))
	dev.Expect(wanted(staging)).To(Equal(image + "1.4.0"))

	plane.Kubelet.Steer(dev.Namespace, nil)
	dev.Eventually(applied("shop-staging")).Should(Equal(commit))
	for _, c := range []*scenario.Claim{dev, staging} {
		c.Expect(c.Status().Phase).To(Equal(claim.Ready))
		c.Expect(c.Image("app")).To(Equal(image + "1.5.0"))
		c.Expect(c.Image("workers.mail")).To(Equal("registry.example.com/shop-mail:1.5.0"))
	}
	dev.Expect(dev.One(scenario.Job, "jobs.seed").UID()).To(Equal(seed.UID()), "the seed runs once")
	prod.Eventually(applied("shop-prod")).Should(Equal(commit))
	prod.Expect(wanted(prod)).To(Equal(image+"1.4.0"), "prod waits for its promotion")
}

func failureStops(dev, staging, _ *scenario.Claim) {
	plane.Kubelet.Steer(dev.Namespace, kubelet.WithImage(image+"1.6.0", kubelet.JobFails))
	repo.replace(dev, candidate, "1.5.0", "1.6.0")
	commit := repo.commit(dev, "Try 1.6.0")

	dev.Eventually(readiness("shop-dev")).Should(And(HavePrefix("False HealthCheckFailed"), ContainSubstring("status: 'Failed'")))
	reconcile(dev, "shop-staging")
	dev.Expect(readiness("shop-staging")()).To(HavePrefix("False DependencyNotReady"))
	dev.Expect(wanted(staging)).To(Equal(image + "1.5.0"))
	dev.Expect(dev.Image("app")).To(Equal(image + "1.5.0"))
	dev.Expect(purlin(dev.Tenant, 1, "status shop --wait")).To(And(
		ContainSubstring(kubelet.FailureMessage), ContainSubstring("purlin retry shop jobs.migrate -n shop-dev")))

	plane.Kubelet.Steer(dev.Namespace, nil)
	purlin(dev.Tenant, 0, "retry shop --timeout "+patience.String())
	purlin(dev.Tenant, 0, "status shop --wait --timeout "+patience.String())
	dev.Eventually(applied("shop-staging")).Should(Equal(commit))
	dev.Expect(staging.Image("app")).To(Equal(image + "1.6.0"))
}

func invalidFailsFast(dev, staging, _ *scenario.Claim) {
	const file = "apps/shop/base/claim.yaml"
	repo.replace(dev, file, "infra.db.host", "infra.db.hots")
	repo.commit(dev, "Mistype an output")
	dev.Eventually(readiness("shop-dev")).Should(HavePrefix("False HealthCheckFailed"))
	dev.Expect(purlin(dev.Tenant, 1, "status shop --wait")).To(And(ContainSubstring("Invalid"), ContainSubstring(`did you mean "host"`)))
	reconcile(dev, "shop-staging")
	dev.Expect(staging.Object().Text("spec", "app", "env", "DATABASE_URL")).To(ContainSubstring("infra.db.host"))
	repo.replace(dev, file, "infra.db.hots", "infra.db.host") // The next step commits it.
}

func hotfixShips(_, _, prod *scenario.Claim) {
	// By day: a change to the database is approved, and fails with an error that quotes the password.
	prod.Break("infra.db", "InsufficientDBInstanceCapacity for "+prod.Outputs("infra.db")["password"])
	repo.replace(prod, release, "value: medium", "value: large")
	repo.commit(prod, "Grow the database")
	prod.Eventually(func() string { return prod.Object().Text("spec", "infra", "db", "postgres", "size") }).Should(Equal("large"))
	prod.AwaitNode("infra.db", claim.AwaitingApproval, "PlanPending")
	prod.Expect(purlin(prod.Tenant, 0, "approve shop --yes")).To(And(ContainSubstring("medium"), ContainSubstring("large")))
	prod.AwaitStatus("the failed apply", func(s claim.Status) bool { return strings.Contains(s.Message, "InsufficientDBInstanceCapacity") })

	// By night: the hotfix is merged, and held.
	repo.replace(prod, release, "1.4.0", "1.4.1")
	repo.commit(prod, "Ship the hotfix")
	prod.Eventually(func() string { return wanted(prod) }).Should(Equal(image + "1.4.1"))
	prod.AwaitNode("app", claim.Held, claim.ReasonBlocked)
	var status string
	prod.Eventually(func() string { status = purlin(prod.Tenant, 0, "status shop"); return status }).Should(And(
		ContainSubstring("app is held at "+image+"1.4.0"), ContainSubstring("purlin override"),
		MatchRegexp(`> .*InsufficientDBInstanceCapacity for \(sensitive\)`)))
	suggested := regexp.MustCompile(`purlin (override .*) -n shop-prod`).FindStringSubmatch(status)
	prod.Expect(suggested).To(HaveLen(2))

	prod.Expect(purlin(prod.Tenant, 1, suggested[1]+asEditor)).To(ContainSubstring("takes the approve verb"))
	kubectl := kubectlWithPlugin(prod)
	out, code := execute(prod.Tenant, kubectl, strings.Fields(suggested[0]+asOnCall)...)
	prod.Expect(code).To(BeZero())
	prod.Expect(out).To(ContainSubstring("kubectl purlin status shop"))
	prod.AwaitNode("app", claim.Ready, "")
	prod.Expect(prod.Image("app")).To(Equal(image + "1.4.1"))
	prod.Expect(prod.Actions("infra.db")).To(Equal([]string{"create infra.db"}))
	prod.Expect(purlin(prod.Tenant, 0, "status shop")).To(And(ContainSubstring("overridden until"), Not(ContainSubstring("shop-prod: Ready"))))

	// Flux's next apply changes the claim, and undoes what kubectl wrote, but leaves the override.
	_, code = execute(prod.Tenant, kubectl, "annotate", claim.Plural, "shop", "by=kubectl", "-n", prod.Namespace)
	prod.Expect(code).To(BeZero())
	repo.replace(prod, release, "1.4.1", "1.4.2")
	repo.commit(prod, "Ship a second hotfix")
	prod.Eventually(func() string { return prod.Image("app") }).Should(Equal(image + "1.4.2"))
	prod.Expect(prod.Object().Annotation(claim.AnnotationOverride)).To(HavePrefix("infra.db="))
	prod.Expect(prod.Object().Annotation("by")).To(BeEmpty())
}

// kubectlWithPlugin returns the real kubectl, with purlin where execute has it look for plugins.
// Under that name, the default field manager would be one that Flux undoes.
func kubectlWithPlugin(c *scenario.Claim) string {
	kubectl, err := tools.Path(c.T.Context(), "kubectl")
	c.Expect(err).NotTo(HaveOccurred())
	c.Expect(os.Symlink(binary, filepath.Join(plane.Dir, "kubectl-purlin"))).To(Succeed())
	return kubectl
}

func overrideExpires(_, _, prod *scenario.Claim) {
	closed := func(s claim.Status) bool {
		return s.Node("infra.db").OverriddenUntil == "" && s.Node("app").Phase == claim.Held
	}
	purlin(prod.Tenant, 0, "override shop infra.db --end"+asEditor)
	prod.AwaitStatus("the end of the override", closed)

	purlin(prod.Tenant, 0, "override shop infra.db --for 1h")
	prod.AwaitNode("app", claim.Ready, "")
	purlin(prod.Tenant, 0, "override shop infra.db --for 5s")
	prod.AwaitStatus("the expiry of the override", closed)
	prod.Expect(prod.Object().Annotation(claim.AnnotationOverride)).NotTo(BeEmpty(), "time alone ended it")

	repo.replace(prod, release, "1.4.2", "1.4.3")
	repo.commit(prod, "Try to ship after the override")
	prod.Eventually(func() string { return wanted(prod) }).Should(Equal(image + "1.4.3"))
	prod.Reconcile()
	prod.Expect(prod.Image("app")).To(Equal(image + "1.4.2"))
}

func previewCleansUp(t *testing.T) {
	c := synced(t, "shop-preview", "shop-pr-7")
	c.Eventually(readiness("shop-pr-7")).Should(HavePrefix("True"))

	// Flux has substituted its own variable, and none of Purlin's references.
	c.Expect(c.Image("app")).To(Equal(image + "pr-7"))
	c.Expect(c.Object().Text("spec", "app", "env", "DATABASE_URL")).To(ContainSubstring(":$(infra.db.password|urlencode)@$(infra.db.host):"))
	c.Expect(c.Env("app")["DATABASE_URL"]).To(And(HavePrefix("postgres://app:"+standin.PasswordMarker), HaveSuffix(".db.example.invalid:5432/app")))

	c.Block("infra.db")
	repo.remove(c, "previews/shop-pr-7.yaml")
	repo.commit(c, "Close pull request 7")
	c.AwaitBlocked("infra.db")
	c.Expect(c.Object()).To(BeNil())
	c.Expect(c.List(scenario.Pod)).To(BeEmpty(), "the pods go before the database")
	c.Expect(c.One(scenario.Terraform, "infra.net").Terminating()).To(BeFalse(), "the network goes after it")
	c.Expect(purlin(c.Tenant, 0, "orphans")).To(ContainSubstring("infra.db of the claim shop-pr-7, which is still to be destroyed"))
	c.Expect(purlin(c.Tenant, 0, "status shop-pr-7")).To(And(ContainSubstring("infra.db is being destroyed"), ContainSubstring("stays until infra.db has gone")))

	c.Release("infra.db")
	c.Eventually(func() int { return len(c.List(scenario.Terraform)) }).Should(BeZero())
	c.Expect(c.Actions("infra.net", "infra.db")).To(Equal([]string{"create infra.net", "create infra.db", "destroy infra.db", "destroy infra.net"}))
	c.Expect(strings.Count(purlin(c.Tenant, 0, "orphans"), "nothing; it can be deleted")).To(Equal(2))
}
