package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/test/bench/internal/meter"
	"github.com/purlin-dev/purlin/test/bench/internal/workload"
	"github.com/purlin-dev/purlin/test/tools"
)

// A command is one to measure, so many times.
type command struct {
	title, stdin string
	runs         int
	args         []string
}

func (b *bench) commands(ctx context.Context) error {
	const vetted = 1000
	var alike, unlike strings.Builder
	for i := range vetted {
		text := workload.Claim(fmt.Sprint("team-", i), "shop", workload.Image, workload.Sizes[0], true)
		alike.WriteString(text)
		unlike.WriteString(strings.Replace(text, "B000:", fmt.Sprintf("OWN_%d:", i), 1))
	}
	head := []any{"Command", "Time", "CPU"}
	if b.baseline != "" {
		head = append(head, "Baseline's time", "Baseline's CPU", "Baseline ÷ this, time", "Baseline ÷ this, CPU")
	}
	meter.Table("Commands", head...)
	for _, c := range []command{
		{"`purlin render examples/hello`", "", 11, []string{"render", "examples/hello"}},
		{fmt.Sprintf("`purlin vet`, %d claims of %d buckets", vetted, workload.Sizes[0]), alike.String(), 5, []string{"vet", "-"}},
		{"The same, each app with a variable of its own", unlike.String(), 5, []string{"vet", "-"}},
	} {
		took, cpu, err := c.measure(ctx, b.programs())
		if err != nil {
			return err
		}
		cells := []any{c.title, took[0], cpu[0]}
		if b.baseline != "" {
			cells = append(cells, took[1], cpu[1], quotient(took[1], took[0]), quotient(cpu[1], cpu[0]))
		}
		meter.Row(cells...)
	}
	return nil
}

// measure returns the median time and CPU time of each program. They take turns, since a shared machine's speed drifts.
func (c command) measure(ctx context.Context, programs []string) (took, cpu []time.Duration, err error) {
	allTook, allCPU := make([][]time.Duration, len(programs)), make([][]time.Duration, len(programs))
	for range c.runs {
		for i, program := range programs {
			cmd := exec.CommandContext(ctx, program, c.args...)
			cmd.Dir, cmd.Stdin = tools.Root(), strings.NewReader(c.stdin)
			start := time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				return nil, nil, fmt.Errorf("%s, with %s: %w\n%s", c.title, program, err, out)
			}
			allTook[i] = append(allTook[i], time.Since(start))
			allCPU[i] = append(allCPU[i], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
	}
	for i := range programs {
		took, cpu = append(took, meter.Percentile(allTook[i], 50)), append(cpu, meter.Percentile(allCPU[i], 50))
	}
	return took, cpu, nil
}

// programs returns the binary to measure, and then the baseline if there is one.
func (b *bench) programs() []string {
	if b.baseline == "" {
		return []string{b.purlin}
	}
	return []string{b.purlin, b.baseline}
}

func quotient[T time.Duration | float64](over, under T) string {
	return fmt.Sprintf("%.2f", float64(over)/float64(under))
}
