package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/test/bench/internal/meter"
	"github.com/purlin-dev/purlin/test/bench/internal/workload"
)

const (
	callsAtOnce = 100
	editStages  = 2
)

// A stage is a run of calls, numbered from one number up to another.
type stage struct {
	title    string
	from, to int
	request  func(int) []byte
}

// A usage is what a stage took.
type usage struct {
	cpu time.Duration
	mib float64
}

// memory sends many claims in rotation, and then edits them. Each edit has a variable that CUE has never seen.
func (b *bench) memory(ctx context.Context) error {
	recorded := b.small.Request
	plain := marshal(recorded)
	edited := marshal(withVariable(recorded))
	rotate := func(i int) []byte { return numbered(plain, workload.Namespace, i%b.claims) }
	edit := func(i int) []byte { return numbered(numbered(edited, markEnv, i), workload.Namespace, i%b.claims) }

	stages := []stage{{"First sight of each", 0, b.claims, rotate}, {"Three rotations", 0, 3 * b.claims, rotate}}
	for i := range editStages {
		if from, to := b.edits*i/editStages, b.edits*(i+1)/editStages; to > from {
			stages = append(stages, stage{fmt.Sprint("Edits, up to ", to), from, to, edit})
		}
	}
	return b.compareStages(ctx, fmt.Sprintf("%d claims of %d buckets, %d calls at a time", b.claims, b.small.Buckets, callsAtOnce), stages)
}

// burst sends the largest claim many times at once.
func (b *bench) burst(ctx context.Context) error {
	large, err := workload.Load(ctx, workload.Sizes[len(workload.Sizes)-1])
	if err != nil {
		return err
	}
	return b.compareStages(ctx, fmt.Sprintf("A claim of %d buckets", large.Buckets), []stage{{"All at once", 0, callsAtOnce, same(large.Request)}})
}

// compareStages takes a server of each program through the stages, and prints their table.
func (b *bench) compareStages(ctx context.Context, title string, stages []stage) error {
	var servers []*server
	for _, program := range b.programs() {
		s, err := (&bench{purlin: program}).startPurlin(ctx)
		if err != nil {
			return err
		}
		defer s.stop()
		servers = append(servers, s)
	}
	head := []any{"Stage", "Calls", "CPU a call", "Peak memory"}
	if b.baseline != "" {
		head = append(head, "Baseline's CPU", "Baseline's memory", "Baseline ÷ this, CPU", "Baseline ÷ this, memory")
	}
	meter.Table(title, head...)
	for _, st := range stages {
		cells, used := []any{st.title, st.to - st.from}, make([]usage, len(servers))
		for i, s := range servers {
			var err error
			if used[i], err = st.run(ctx, s); err != nil {
				return err
			}
			cells = append(cells, used[i].cpu, meter.MiB(used[i].mib))
		}
		if b.baseline != "" {
			cells = append(cells, quotient(used[1].cpu, used[0].cpu), quotient(used[1].mib, used[0].mib))
		}
		meter.Row(cells...)
	}
	return nil
}

func (st stage) run(ctx context.Context, s *server) (usage, error) {
	before := s.CPU()
	peak, err := s.Peak(func() error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(callsAtOnce)
		for i := st.from; i < st.to && ctx.Err() == nil; i++ {
			group.Go(func() error {
				rsp, err := s.send(ctx, st.request(i))
				if bytes.Contains(rsp, []byte(claim.ReasonClaimInvalid)) {
					return fmt.Errorf("call %d found its claim invalid", i)
				}
				return err
			})
		}
		return group.Wait()
	})
	return usage{cpu: (s.CPU() - before) / time.Duration(max(st.to-st.from, 1)), mib: peak}, err
}
