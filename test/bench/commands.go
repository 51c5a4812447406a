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

func (b *bench) commands(ctx context.Context) error {
	const vetted = 1000
	var claims strings.Builder
	for i := range vetted {
		claims.WriteString(workload.Claim(fmt.Sprint("team-", i), "shop", workload.Image, workload.Sizes[0], true))
	}
	meter.Table("Commands", "Command", "Must", "Aim", "Time", "CPU")
	for _, c := range []struct {
		title, must, aim, stdin string
		runs                    int
		args                    []string
	}{
		{"`purlin render examples/hello`", "150 ms", "", "", 11, []string{"render", "examples/hello"}},
		{fmt.Sprintf("`purlin vet`, %d claims of %d buckets", vetted, workload.Sizes[0]), "10 s", "3 s", claims.String(), 1, []string{"vet", "-"}},
	} {
		var took, cpu []time.Duration
		for range c.runs {
			cmd := exec.CommandContext(ctx, b.purlin, c.args...)
			cmd.Dir, cmd.Stdin = tools.Root(), strings.NewReader(c.stdin)
			start := time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w\n%s", c.title, err, out)
			}
			took, cpu = append(took, time.Since(start)), append(cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
		meter.Row(c.title, c.must, c.aim, meter.Percentile(took, 50), meter.Percentile(cpu, 50))
	}
	return nil
}
