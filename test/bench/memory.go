package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/bench/internal/meter"
	"github.com/purlin-dev/purlin/test/bench/internal/workload"
)

const (
	callsAtOnce = 100
	editStages  = 5
)

// memory sends many claims in rotation, and then edits them. Each edit has a field name that CUE has never seen.
func (b *bench) memory(ctx context.Context) error {
	s, err := b.startPurlin(ctx)
	if err != nil {
		return err
	}
	defer s.stop()
	recorded := b.small.Request
	plain := marshal(recorded)
	edited := marshal(withClaim(recorded, func(o resource.Object) { o.Set("yes", "spec", "app", "env", markEnv) }))
	rotate := func(i int) []byte { return numbered(plain, workload.Namespace, i%b.claims) }
	edit := func(i int) []byte { return numbered(numbered(edited, markEnv, i), workload.Namespace, i%b.claims) }

	meter.Table(fmt.Sprintf("%d claims of %d buckets, %d calls at a time", b.claims, b.small.Buckets, callsAtOnce),
		"Stage", "Calls", "CPU a call", "Peak memory")
	if err := stage(ctx, s, "First sight of each", 0, b.claims, rotate); err != nil {
		return err
	}
	if err := stage(ctx, s, "Three rotations", 0, 3*b.claims, rotate); err != nil {
		return err
	}
	for i := range editStages {
		from, to := b.edits*i/editStages, b.edits*(i+1)/editStages
		if err := stage(ctx, s, fmt.Sprint("Edits, up to ", to), from, to, edit); err != nil {
			return err
		}
	}
	return nil
}

// burst sends the largest claim many times at once.
func (b *bench) burst(ctx context.Context) error {
	large, err := workload.Load(ctx, workload.Sizes[len(workload.Sizes)-1])
	if err != nil {
		return err
	}
	s, err := b.startPurlin(ctx)
	if err != nil {
		return err
	}
	defer s.stop()
	meter.Table(fmt.Sprintf("A claim of %d buckets", large.Buckets), "Stage", "Calls", "CPU a call", "Peak memory")
	return stage(ctx, s, "All at once", 0, callsAtOnce, same(large.Request))
}

func stage(ctx context.Context, s *server, title string, from, to int, request func(int) []byte) error {
	before := s.CPU()
	peak, err := s.Peak(func() error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(callsAtOnce)
		for i := from; i < to && ctx.Err() == nil; i++ {
			group.Go(func() error {
				rsp, err := s.send(ctx, request(i))
				if bytes.Contains(rsp, []byte(claim.ReasonClaimInvalid)) {
					return fmt.Errorf("call %d found its claim invalid", i)
				}
				return err
			})
		}
		return group.Wait()
	})
	if err == nil && to > from {
		meter.Row(title, to-from, (s.CPU()-before)/time.Duration(to-from), meter.MiB(peak))
	}
	return err
}
