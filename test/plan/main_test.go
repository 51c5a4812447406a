//go:build e2e

package plan

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/tools"
)

var (
	update  = flag.Bool("update", false, "rewrite the golden output in the scripts")
	modules = filepath.Join(tools.Root(), "test", "plan", "testdata", "modules")
	// The paths of the programs.
	purlin, tofu string
)

func TestMain(m *testing.M) {
	var built, found error
	purlin, built = controlplane.BuildPurlin(context.Background())
	tofu, found = tools.Path(context.Background(), "tofu")
	if err := errors.Join(built, found); err != nil {
		log.Fatal(err)
	}
	controlplane.Isolate()
	m.Run()
}

func path() string {
	return strings.Join([]string{filepath.Dir(purlin), filepath.Dir(tofu), os.Getenv("PATH")}, string(os.PathListSeparator))
}

// TestScripts runs testdata/*.txtar. $SOURCE is the flag that offers $MODULES,
// and `exits N COMMAND...` checks an exit code.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", path())
			env.Setenv("MODULES", modules)
			env.Setenv("SOURCE", "--modules=modules="+modules)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			err := ts.Exec(args[1], args[2:]...)
			if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
				ts.Fatalf("got %v, want exit code %s", err, args[0])
			}
		}},
	})
}
