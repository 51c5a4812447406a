package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/purlin-dev/purlin/test/tools"
)

const (
	isolatedEnv = "PURLIN_ISOLATED"
	keepEnv     = "PURLIN_KEEP"
	// The isolated process inherits two listeners on the host's loopback, at these descriptors. A socket stays in the
	// namespace that made it, so they are the only ways in.
	apiListenerFD, appListenerFD = 3, 4
)

// FluxPrograms are the extra programs that Config.Flux needs. Pass them to Isolate.
var FluxPrograms = []string{"source-controller", "kustomize-controller"}

var basePrograms = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "crossplane", "tofu"}

// Isolated reports whether this process runs in the namespace that Isolate makes.
func Isolated() bool { return os.Getenv(isolatedEnv) != "" }

// Isolate runs this program again, with the same arguments, in a network namespace that has only loopback, and exits
// with its status. It returns only in that second run. As there is no network there, it first installs what a plane
// needs, and the extra programs, which are names that tools.Path knows.
func Isolate(extra ...string) {
	if Isolated() {
		syscall.CloseOnExec(apiListenerFD)
		syscall.CloseOnExec(appListenerFD)
		exitOn(raiseLoopback())
		return
	}
	exitOn(install(context.Background(), extra))
	err := rerun()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(max(exit.ExitCode(), 1))
	}
	exitOn(err)
	os.Exit(0)
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot isolate the control plane:", err)
		os.Exit(1)
	}
}

func install(ctx context.Context, extra []string) error {
	for _, name := range slices.Concat(basePrograms, extra) {
		if _, err := tools.Path(ctx, name); err != nil {
			return err
		}
	}
	if RunnerPods() {
		if err := InstallNode(ctx); err != nil {
			return err
		}
	}
	for _, name := range append([]string{"crossplane"}, FluxPrograms...) {
		if _, err := tools.SourceDir(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func rerun() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	api, apiErr := listenOnHost()
	app, appErr := listenOnHost()
	if err := errors.Join(apiErr, appErr); err != nil {
		return err
	}

	// A run that panics or is interrupted cannot remove its own files.
	temp, err := os.MkdirTemp("", "purlin-")
	if err != nil {
		return err
	}
	if os.Getenv(keepEnv) == "" {
		defer os.RemoveAll(temp)
	}

	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), isolatedEnv+"=1", "TMPDIR="+temp)
	cmd.ExtraFiles = []*os.File{api, app}
	if cmd.SysProcAttr, err = isolatedAttr(); err != nil {
		return err
	}

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	runtime.LockOSThread() // The child dies with the thread that started it.
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot create a network namespace (run as root, or allow unprivileged user namespaces): %w", err)
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s)
		}
	}()
	return cmd.Wait()
}
