package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/purlin-dev/purlin/test/tools"
)

// startTimeout bounds each wait for something to come up. It is generous, for machines that run several planes.
const startTimeout = 4 * time.Minute

var (
	loopback  = net.IPv4(127, 0, 0, 1)
	portsUsed atomic.Int32
)

// nextPort returns an unused port. The namespace is ours, so counting below the ephemeral range cannot collide.
func nextPort() int { return 10000 + int(portsUsed.Add(1)) }

func address(port int) string { return net.JoinHostPort(loopback.String(), strconv.Itoa(port)) }

// A process is a program that can be killed and started again. All its runs share one log.
type process struct {
	path, dir, log string
	args, env      []string
	attr           *syscall.SysProcAttr

	mu     sync.Mutex
	pid    int           // Zero unless it is meant to be running.
	exited chan struct{} // Closed when the latest run ends.
}

func (c *process) start() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pid != 0 {
		return fmt.Errorf("%s is already running", c.path)
	}
	log, err := os.OpenFile(c.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(c.path, c.args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = c.dir, c.env, log, log, c.attr
	started, exited := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // The child dies with the thread that started it.
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("cannot start %s: %w", c.path, err)
	}
	c.pid, c.exited = cmd.Process.Pid, exited
	return nil
}

func (c *process) kill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pid == 0 {
		return
	}
	_ = syscall.Kill(-c.pid, syscall.SIGKILL)
	<-c.exited
	c.pid = 0
}

// died returns an error, with the end of the log, if the process ended without being killed.
func (c *process) died() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pid == 0 {
		return nil
	}
	select {
	case <-c.exited:
		log, _ := os.ReadFile(c.log)
		return fmt.Errorf("%s exited; its log ends:\n%s", c.path, log[max(0, len(log)-2000):])
	default:
		return nil
	}
}

// runTool starts a program that the tools package knows.
func (p *Plane) runTool(ctx context.Context, name string, env []string, args ...string) (*process, error) {
	path, err := tools.Path(ctx, name)
	if err != nil {
		return nil, err
	}
	return p.run(name, path, env, args...)
}

// run starts a program that lives until Stop. It inherits nothing of our environment but PATH, so that it finds no
// credential, proxy or cluster of the user's.
func (p *Plane) run(name, path string, env []string, args ...string) (*process, error) {
	c := &process{path: path, log: p.logPath(name), args: args, env: slices.Concat(p.baseEnv(), env), attr: childAttr()}
	return c, p.supervise(c)
}

// supervise starts a process that Stop ends and Err reports.
func (p *Plane) supervise(c *process) error {
	if err := c.start(); err != nil {
		return err
	}
	p.onStop(c.kill)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.processes = append(p.processes, c)
	return nil
}

// Serve runs a program that the tools package knows until Stop, and waits until it listens on a port.
func (p *Plane) Serve(ctx context.Context, name string, port int, env []string, args ...string) error {
	if _, err := p.runTool(ctx, name, env, args...); err != nil {
		return err
	}
	return p.await(ctx, name, listening(address(port)))
}

// Env is the whole environment of a command that acts on the plane as its administrator.
func (p *Plane) Env() []string { return append(p.baseEnv(), "KUBECONFIG="+p.Kubeconfig) }

func (p *Plane) baseEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.path("home"), "TMPDIR=" + p.path("tmp"), "AWS_EC2_METADATA_DISABLED=true",
		"SSL_CERT_FILE=" + p.path("certs", "ca.crt"),
		// Every program here is written in Go, and a test machine is shorter of CPU than of memory.
		"GOGC=400", "GOMEMLIMIT=" + cmp.Or(p.config.MemoryLimit, "1GiB"),
	}
}

// Err reports every process of the plane that has ended by itself.
func (p *Plane) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var errs []error
	for _, c := range p.processes {
		errs = append(errs, c.died())
	}
	return errors.Join(errs...)
}

// Logs returns what each program has logged so far, by name: "function", "crossplane", "tofu-controller", "kubelet",
// "kube-apiserver" and so on.
func (p *Plane) Logs() (map[string]string, error) {
	entries, err := os.ReadDir(p.path("logs"))
	if err != nil {
		return nil, err
	}
	logs := map[string]string{}
	for _, entry := range entries {
		log, err := os.ReadFile(p.path("logs", entry.Name()))
		if err != nil {
			return nil, err
		}
		logs[strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))] = string(log)
	}
	return logs, nil
}

func (p *Plane) logPath(name string) string { return p.path("logs", name+".log") }

// await polls until check passes. It gives up at once if a process has died.
func (p *Plane) await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if died := p.Err(); died != nil {
			return fmt.Errorf("cannot wait for %s: %w", what, died)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting for %s: %w", what, err)
		case <-time.After(150 * time.Millisecond):
		}
	}
}

func listening(addr string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func answersOK(c *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		rsp, err := c.Do(req)
		if err != nil {
			return err
		}
		defer rsp.Body.Close()
		if rsp.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", url, rsp.Status)
		}
		return nil
	}
}
