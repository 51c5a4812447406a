//go:build e2e && liqo

package modules

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/modules/moto"
)

// standInLiqoctl records each peer and unpeer, and reports one peer whose health is in a file.
const standInLiqoctl = `#!/bin/sh
if [ "$1" != info ]; then
	echo "$@" >>"$HOME/calls"
	exit
fi
read -r health <"$HOME/health"
echo "{local: {clusterID: remote}, peerings: {peers: [{clusterID: remote, offloadingStatus: $health}]}}"
`

// liqoEnv returns an environment with the real provider, which no package registry offers, and a stand-in liqoctl.
func liqoEnv(t *testing.T) map[string]string {
	t.Helper()
	g := NewWithT(t)
	g.Expect(os.Getenv("LIQO_PROVIDER_BIN")).NotTo(BeEmpty(), "set LIQO_PROVIDER_BIN to a build of terraform-provider-liqo v0.1.0")
	provider, err := filepath.Abs(os.Getenv("LIQO_PROVIDER_BIN"))
	g.Expect(provider, err).To(BeARegularFile())

	home, mirror := t.TempDir(), t.TempDir()
	dir := filepath.Join(mirror, "registry.opentofu.org", "liqotech", "liqo", "0.1.0", runtime.GOOS+"_"+runtime.GOARCH)
	g.Expect(os.MkdirAll(dir, 0o700)).To(Succeed())
	g.Expect(os.Symlink(provider, filepath.Join(dir, "terraform-provider-liqo_v0.1.0"))).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(home, "liqoctl"), []byte(standInLiqoctl), 0o700)).To(Succeed())
	return map[string]string{"HOME": home, "PATH": home, "TF_CLI_CONFIG_FILE": moto.MirrorConfig(t, mirror)}
}

func TestPeeringWithTheRealProvider(t *testing.T) {
	g := NewWithT(t)
	env := liqoEnv(t)
	m := moto.Init(t, moto.Builtin("peering"), env)
	expectValid(t, m)

	write := func(name, content string) string {
		path := filepath.Join(env["HOME"], name)
		g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		return path
	}
	kubeconfig := write("kubeconfig", "current-context: europe\nusers: [{user: {token: planted-token}}]\n")
	vars := object{"name": "eu", "remote_kubeconfig_path": kubeconfig, "context": "asia", "timeout": "3s"}

	m.Set(vars)
	err := m.Tofu.Apply(t.Context())
	g.Expect(err).To(MatchError(And(ContainSubstring(`is not "asia"`), Not(ContainSubstring("planted-token")))))

	write("health", "Unhealthy\n")
	vars["context"] = "europe"
	m.Set(vars)
	g.Expect(m.Tofu.Apply(t.Context())).To(MatchError(ContainSubstring("timeout waiting for peering")))

	write("health", "Healthy\n")
	g.Expect(m.Apply(vars)).To(Equal(object{"status": "ready"}))
	g.Expect(os.ReadFile(filepath.Join(m.Tofu.WorkingDir(), "terraform.tfstate"))).NotTo(ContainSubstring("planted-token"))
	expectSettled(t, m)

	calls := write("calls", "")
	vars["timeout"] = "2m"
	m.Apply(vars)
	destroy(t, m)
	log, err := os.ReadFile(calls)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Split(strings.TrimSpace(string(log)), "\n")).To(Equal([]string{
		"unpeer --remote-kubeconfig " + kubeconfig + " --timeout 3s",
		"peer --remote-kubeconfig " + kubeconfig + " --timeout 2m",
		"unpeer --remote-kubeconfig " + kubeconfig + " --timeout 2m",
	}))
}

func TestOffloadWithTheRealProvider(t *testing.T) {
	g := NewWithT(t)
	m := moto.Init(t, moto.Builtin("offload"), liqoEnv(t))
	expectValid(t, m)

	m.Set(object{"namespace": "team-a", "cluster_selector_terms": []object{
		{"match_expressions": []object{{"key": "region", "operator": "Exists"}}},
	}})
	g.Expect(plan(t, m)["liqo_offload.this"].After).To(has(object{
		"namespace": "team-a", "pod_offloading_strategy": "Local", "namespace_mapping_strategy": "DefaultName",
		"cluster_selector_terms": HaveLen(1),
	}))
}
