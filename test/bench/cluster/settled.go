package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/purlin-dev/purlin/test/bench/internal/meter"
)

// compareSettled prints what claims that are Ready cost a minute, under each composer.
func compareSettled(ctx context.Context, composers []composer, size int) error {
	meter.Table(fmt.Sprintf("%d settled claims, in a minute", size), "Composer", "Watched for", "Crossplane's CPU", "API server's", "Composer's",
		"API writes", "Stored by etcd", "Crossplane's memory")
	for _, c := range slices.Backward(composers) { // Purlin comes last, as its wait is the longest.
		if err := withFleet(ctx, c, func(f *fleet) error { return f.rest(ctx, size) }); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

func (f *fleet) rest(ctx context.Context, size int) error {
	keys, err := f.prepare(ctx, size)
	if err != nil {
		return err
	}
	if _, err := f.rollOut(ctx, keys, "ghcr.io/acme/shop:1"); err != nil {
		return err
	}
	watched := max(f.period+f.period/10, 2*time.Minute) // Crossplane varies each pause by a tenth.
	c, err := f.measure(ctx, func() error { return sleep(ctx, watched) })
	if err != nil {
		return err
	}
	crossplane, err := meter.Child("crossplane")
	minutes := watched.Minutes()
	perMinute := func(cpu time.Duration) time.Duration { return time.Duration(float64(cpu) / minutes) }
	meter.Row(f.name, fmt.Sprintf("%.1f min", minutes), perMinute(c.crossplane), perMinute(c.apiServer), perMinute(c.composer),
		int(c.writes/minutes), int(c.puts/minutes), meter.MiB(crossplane.MiB()))
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
