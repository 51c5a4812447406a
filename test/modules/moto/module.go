package moto

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"
	"github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/test/tools"
)

// A Module is a scratch copy of a Terraform module, with local state. Its methods fail the test on any error.
type Module struct {
	// Tofu runs the commands that a test expects to fail.
	Tofu *tfexec.Terraform

	t testing.TB
}

// Builtin returns the folder of the named built-in module.
func Builtin(name string) string { return filepath.Join(tools.Root(), "schemas", "modules", name) }

// Init copies the module in dir, ready to run against this Cloud. It may call no other module.
func (c *Cloud) Init(t testing.TB, dir string) *Module {
	t.Helper()
	return Open(t, dir, c.Env()) // Providers that are overridden need no "tofu init".
}

// Init copies the module in dir and initialises it, with env as OpenTofu's whole environment.
func Init(t testing.TB, dir string, env map[string]string) *Module {
	t.Helper()
	m := Open(t, dir, env)
	gomega.NewWithT(t).Expect(m.Tofu.Init(t.Context())).To(gomega.Succeed())
	return m
}

// Open copies the module in dir, for providers that need no "tofu init", with env as OpenTofu's whole environment.
func Open(t testing.TB, dir string, env map[string]string) *Module {
	t.Helper()
	g := gomega.NewWithT(t)
	tofu, err := tools.Path(t.Context(), "tofu")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	work := t.TempDir()
	g.Expect(os.CopyFS(work, os.DirFS(dir))).To(gomega.Succeed())
	tf, err := tfexec.NewTerraform(work, tofu)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(tf.SetEnv(env)).To(gomega.Succeed())
	return &Module{Tofu: tf, t: t}
}

// Set replaces the module's variables, in the way that tofu-controller passes them.
func (m *Module) Set(vars map[string]any) {
	m.t.Helper()
	g := gomega.NewWithT(m.t)
	data, err := json.Marshal(vars)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(m.Tofu.WorkingDir(), "generated.auto.tfvars.json"), data, 0o600)).To(gomega.Succeed())
}

// Apply applies the module with the given variables, and returns its outputs.
func (m *Module) Apply(vars map[string]any) map[string]any {
	m.t.Helper()
	g := gomega.NewWithT(m.t)
	m.Set(vars)
	g.Expect(m.Tofu.Apply(m.t.Context())).To(gomega.Succeed())
	metas, err := m.Tofu.Output(m.t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	outputs := map[string]any{}
	for name, meta := range metas {
		var value any
		g.Expect(json.Unmarshal(meta.Value, &value)).To(gomega.Succeed())
		outputs[name] = value
	}
	return outputs
}

// MirrorConfig writes a file for TF_CLI_CONFIG_FILE under which providers come from the given folder alone.
func MirrorConfig(t testing.TB, mirror string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mirror.tfrc")
	config := fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
	gomega.NewWithT(t).Expect(os.WriteFile(path, config, 0o600)).To(gomega.Succeed())
	return path
}
