package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAPodPatchReachesEveryPod(t *testing.T) {
	g := NewWithT(t)
	expanded := mustExpand(t, builtin(t), app(`env: {A: a}, initContainers: {a: {}, b: {}, c: {}}, rollout: {canary: [{percent: 50}]}, podPatch: {
		dnsConfig: {options: [{name: ndots, value: "2"}]}, securityContext: {fsGroupChangePolicy: OnRootMismatch},
		containers: [{name: app, workingDir: /srv}], initContainers: [{name: c, workingDir: /c}, {name: a, workingDir: /a}]}`)+
		"jobs: {j: {schedule: '@daily', podPatch: {containers: [{name: j, workingDir: /job}]}}}")
	pod := rendered(expanded, "app", "Deployment").Map("spec", "template", "spec")
	g.Expect(pod.List("dnsConfig", "options")).To(HaveLen(1))
	g.Expect(pod.Map("securityContext")).To(And(HaveKeyWithValue("runAsNonRoot", true), HaveKeyWithValue("fsGroupChangePolicy", "OnRootMismatch")))
	g.Expect(pod.List("containers")).To(HaveExactElements(And(HaveKeyWithValue("workingDir", "/srv"), HaveKey("env"))))
	g.Expect(pod.List("initContainers")).To(HaveExactElements(HaveKeyWithValue("workingDir", "/a"), Not(HaveKey("workingDir")), HaveKeyWithValue("workingDir", "/c")))
	g.Expect(expanded.Node("app").Stages[0].Objects[0].Manifest).To(ContainSubstring(`"workingDir":"/srv"`))
	g.Expect(asJSON(rendered(expanded, "jobs.j", "CronJob"))).To(ContainSubstring(`"workingDir":"/job"`))
}

func TestPromise9APodPatchSetsOnlyWhatIsAllowed(t *testing.T) {
	patch := func(fields string) string { return app("podPatch: {" + fields + "}") }
	expectRefusals(t, builtin(t), map[string]refusal{
		"Field":        {patch("hostNetwork: true"), "spec.app.podPatch.hostNetwork: environment default does not let a claim patch hostNetwork; it allows affinity."},
		"Beside":       {patch("containers: [{name: app, workingDir: /, image: other}]"), "patch containers.image;"},
		"Prefix":       {patch("dnsConfigs: {}"), "patch dnsConfigs;"},
		"DottedKey":    {patch("containers.workingDir: /"), "does not fit a pod's spec"},
		"Removal":      {patch("securityContext: null"), "patch securityContext;"},
		"Directive":    {patch("securityContext: {$patch: replace, fsGroupChangePolicy: Always}"), "is a directive"},
		"NewContainer": {patch("containers: [{name: web, workingDir: /}]"), `spec.app.podPatch.containers[0].name: must be one of the pod's containers, which are ["app"]`},
		"Misspelt":     {patch("dnsConfig: {serches: [a]}"), `unknown field "dnsConfig.serches"`},
		"Type":         {patch("shareProcessNamespace: 'yes'"), "does not fit a pod's spec"},
		"NoMergeKey":   {app("spread: [Zone], podPatch: {topologySpreadConstraints: [{maxSkew: 2}]}"), "cannot be applied"},
		"Reference":    {patch("dnsConfig: {searches: [$(claim.name)]}"), "is not allowed here"},
	})
	c := environment(t, `podPatch: allow: ["volumes", "priorityClassName"]`)
	NewWithT(t).Expect(podOf(t, c, "podPatch: {priorityClassName: high}").Text("spec", "priorityClassName")).To(Equal("high"))
	expectRefusals(t, c, map[string]refusal{
		"NoLongerSafe": {patch("hostAliases: []"), "it allows volumes, priorityClassName"},
		"State":        {patch("volumes: [{name: a, projected: {sources: [{secret: {name: tfstate-default-a}}]}}]"), "is the platform's own"},
	})
}
