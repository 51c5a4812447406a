package tofu_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/tofu"
)

// standIn records the environment of init, and fails every plan.
const standIn = `#!/bin/sh
case $1 in
version) echo '{"terraform_version": "1.9.0"}' ;;
init) export -p > environment ;;
plan)
	echo '{"diagnostic": {"severity": "warning", "summary": "Deprecated"}}'
	echo '{"diagnostic": {"severity": "error", "summary": "Bad", "detail": "Very.", "range": {"filename": "main.tf", "start": {"line": 3}}, "snippet": {"code": "quoted"}}}'
	exit 1 ;;
esac
`

func TestInitAndAFailedPlan(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	program := filepath.Join(dir, "bin", "tofu")
	g.Expect(tofu.WriteFile(program, []byte(standIn))).To(Succeed())

	tf, err := tofu.Init(t.Context(), program, dir, []string{"REGION=first", "REGION=last", "TF_DATA_DIR=/outside", "TF_LOG_PATH=/outside", "TF_VAR_a=outside"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadFile(filepath.Join(dir, "environment"))).To(And(MatchRegexp(`REGION=.?last`), Not(ContainSubstring("outside"))))

	g.Expect(tofu.Plan(t.Context(), tf)).To(And(BeAssignableToTypeOf(tofu.Diagnostics{}), MatchError("main.tf:3: Bad: Very.")))
}
