package controlplane

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"k8s.io/client-go/rest"
)

// APIServerPID returns the id of the API server's process, or zero after KillAPIServer.
func (p *Plane) APIServerPID() int { return p.process("kube-apiserver").id() }

// KillAPIServer ends the API server with SIGKILL. etcd and the node run on.
func (p *Plane) KillAPIServer() { p.process("kube-apiserver").kill() }

// StartAPIServer starts a killed API server again and waits until it is ready. Its clients return in their own time.
func (p *Plane) StartAPIServer(ctx context.Context) error {
	if err := p.process("kube-apiserver").start(); err != nil {
		return err
	}
	httpClient, err := rest.HTTPClientFor(p.RESTConfig)
	if err != nil {
		return err
	}
	return p.await(ctx, "the API server", answersOK(httpClient, p.RESTConfig.Host+"/readyz"))
}

// SignalContainer has the real node's containerd send a signal to a container's first process. The id is the one in
// its pod's status.
func (p *Plane) SignalContainer(ctx context.Context, id string, signal syscall.Signal) error {
	if !p.hasNode() {
		return errors.New("cannot signal a container without a real node")
	}
	// The socket is in the node's own /run. By default ctr would look in the machine's.
	socket := filepath.Join("/proc", strconv.Itoa(p.process("node").id()), "root/run/containerd/containerd.sock")
	if err := runOnce(ctx, p.path("node", "usr/bin/ctr"), "--address", socket, "--namespace", "k8s.io",
		"tasks", "kill", "--signal", strconv.Itoa(int(signal)), strings.TrimPrefix(id, "containerd://")); err != nil {
		return fmt.Errorf("cannot signal a container: %w", err)
	}
	return nil
}

// process returns a program that the plane has started, by its name in Logs.
func (p *Plane) process(name string) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.processes[slices.IndexFunc(p.processes, func(c *process) bool { return c.log == p.logPath(name) })]
}

func (c *process) id() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pid
}
