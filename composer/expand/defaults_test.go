package expand_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAProbeCannotUseAVariableThatItWouldNotGet(t *testing.T) {
	probing := func(env string) string {
		return app("env: {"+env+"}, probes: {liveness: {command: [check, $(T)]}}") + bucket
	}
	const want = `spec.app.probes.liveness.command[1]: a probe cannot get $(T), whose value is not in the claim; use a shell, as in [sh, -c, 'check "$T"']`
	expectRefusals(t, builtin(t), map[string]refusal{
		"Secret":   {probing("T: $(secrets.a.b)"), want},
		"Output":   {probing("T: x$(infra.b.name)"), want},
		"Indirect": {probing("T: $(U), U: $(pod.ip)"), want},
	})
	mustExpand(t, builtin(t), probing("T: $(U)$(T), U: $(claim.name), V: $(pod.ip)"))
}

func TestAReadOnlyFileSystemComesWithTheAppsScratchSpace(t *testing.T) {
	g := NewWithT(t)
	all := mustExpand(t, builtin(t), app("security: {readOnlyRootFilesystem: true}, volumes: {tmp: {mountPath: /tmp, emptyDir: {}}, data: {mountPath: /data, persistentVolumeClaim: d}}")+
		"jobs: {j: {when: Once}, own: {when: Once, volumes: {mine: {mountPath: /tmp, emptyDir: {}}}}, other: {when: Once, inherit: false, image: x}, writable: {when: Once, security: {readOnlyRootFilesystem: false}}}")
	for id, name := range map[string]string{"jobs.j": "tmp", "jobs.own": "mine"} {
		job := rendered(all, id, "Job")
		g.Expect(asJSON(job.Get("spec", "template", "spec", "volumes"))).To(MatchJSON(`[{"name": "` + name + `", "emptyDir": {}}]`))
		g.Expect(asJSON(container(job)["volumeMounts"])).To(MatchJSON(`[{"name": "` + name + `", "mountPath": "/tmp"}]`))
	}
	for _, id := range []string{"jobs.other", "jobs.writable"} {
		g.Expect(container(rendered(all, id, "Job"))).NotTo(HaveKey("volumeMounts"))
	}
	g.Expect(all.Node("jobs.j").At(0).Objects[0].Manifest).NotTo(ContainSubstring("/tmp"), "a job that has run does not run again for it")
}
