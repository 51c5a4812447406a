package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A process is a child, as its parent sees it. One goroutine uses it at a time.
type process struct {
	cmd    *exec.Cmd
	limits Limits
	in     *json.Encoder
	out    *json.Decoder
	stderr head
}

// A LimitError is a catalog, or a claim, that ended the child that evaluated it.
type LimitError struct {
	// Cause completes a sentence whose subject is the evaluation.
	Cause string
	// Log is the start of what the child wrote as it ended.
	Log string
}

func (e *LimitError) Error() string { return "it " + e.Cause }

// start starts a child, which is killed when ctx ends.
func start(ctx context.Context, limits Limits) (*process, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.CommandContext(ctx, program), limits: limits}
	p.cmd.Args = []string{"purlin-sandbox"}
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), childEnv+"=1"), &p.stderr
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.in, p.out = newEncoder(stdin), json.NewDecoder(stdout)
	return p, p.cmd.Start()
}

// ask sends a message and reads the reply. After an error the child is gone.
func (p *process) ask(message any) (reply, error) {
	// A child that is stopped or starved cannot watch itself.
	const starved = 12
	defer time.AfterFunc(starved*p.limits.CPU, p.kill).Stop()

	var r reply
	err := p.in.Encode(message)
	if err == nil {
		err = p.out.Decode(&r)
	}
	if err == nil {
		return r, nil
	}
	p.stop()
	return r, p.cause(err)
}

// cause tells a child that its work ended from one that something else did.
func (p *process) cause(err error) error {
	code, log := p.cmd.ProcessState.ExitCode(), p.stderr.String()
	outOfMemory := strings.Contains(log, "out of memory") || strings.Contains(log, "cannot allocate memory")
	switch {
	case code == exitTime:
		return &LimitError{Cause: fmt.Sprintf("takes more than the limit of %v of CPU time", p.limits.CPU)}
	case code == exitMemory || outOfMemory:
		return &LimitError{Cause: fmt.Sprintf("takes more than the limit of %d MiB of memory", p.limits.Memory>>20)}
	case strings.Contains(log, "stack overflow"):
		return &LimitError{Cause: "recurses too deeply"}
	case strings.HasPrefix(log, "panic: "):
		return &LimitError{Cause: "crashes the evaluator; the function's log has the stack", Log: log}
	}
	return fmt.Errorf("its process ended (%v): %w", p.cmd.ProcessState, err)
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // It may have ended already.

func (p *process) stop() {
	p.kill()
	_ = p.cmd.Wait() // ProcessState says how it ended.
}

// A head keeps the start of what is written to it.
type head struct{ text []byte }

func (h *head) Write(b []byte) (int, error) {
	const limit = 8 << 10
	h.text = append(h.text, b[:min(len(b), limit-len(h.text))]...)
	return len(b), nil
}

func (h *head) String() string { return string(h.text) }
