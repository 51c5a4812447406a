// Package tofu finds and runs OpenTofu or Terraform, for "purlin plan" and "purlin catalog test".
package tofu

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Find returns the path of tofu, or else of terraform, or "" if neither is on PATH.
func Find() string {
	for _, name := range []string{"tofu", "terraform"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// Init runs init in dir. Of environ's entries for one name, the last counts. Those that would
// add arguments or variables, or put a log or working files outside dir, do not reach the program.
func Init(ctx context.Context, program, dir string, environ []string) (*tfexec.Terraform, error) {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	delete(env, "TF_DATA_DIR")
	env["CHECKPOINT_DISABLE"] = "1"
	tf, err := tfexec.NewTerraform(dir, program)
	if err == nil {
		err = tf.SetEnv(tfexec.CleanEnv(env))
	}
	if err == nil {
		err = tf.Init(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot initialise: %w", err)
	}
	return tf, nil
}

// Plan runs plan. If the program says why that fails, the error is Diagnostics.
func Plan(ctx context.Context, tf *tfexec.Terraform, options ...tfexec.PlanOption) error {
	var log bytes.Buffer
	_, err := tf.PlanJSON(ctx, &log, options...)
	if err == nil {
		return nil
	}
	if found := readDiagnostics(log.Bytes()); len(found) > 0 {
		return found
	}
	return err
}

// WriteFile makes a scratch file, and its folders, that only their owner can use. A module's scripts must stay executable.
func WriteFile(name string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o700)
}
