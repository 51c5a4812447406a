package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/test/bench/internal/meter"
)

var edits = []string{"first install", "new image"}

// compareRollouts prints, for each number of claims, what it takes each composer to install them and to change their image.
func compareRollouts(ctx context.Context, composers []composer, sizes []int) error {
	meter.Table("From edit to Ready", "Claims", "Edit", "Composer", "Median", "The last", "All CPU", "API server's", "Crossplane's", "Composer's",
		"API writes a claim", "etcd kB a claim")
	for _, c := range composers {
		err := withFleet(ctx, c, func(f *fleet) error {
			// The first claim starts every watch, and is not counted.
			if _, err := f.installAndEdit(ctx, 1); err != nil {
				return err
			}
			for _, size := range slices.Sorted(slices.Values(sizes)) {
				rollouts, err := f.installAndEdit(ctx, size)
				if err != nil {
					return err
				}
				for i, r := range rollouts {
					r.print(size, edits[i], c.name)
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

// installAndEdit makes each of the edits to a number of new claims.
func (f *fleet) installAndEdit(ctx context.Context, size int) (rollouts []rollout, err error) {
	keys, err := f.prepare(ctx, size)
	for i := 0; i < len(edits) && err == nil; i++ {
		var r rollout
		r, err = f.rollOut(ctx, keys, fmt.Sprintf("ghcr.io/acme/shop:%d.%d", len(f.modules), i))
		rollouts = append(rollouts, r)
	}
	return rollouts, err
}

func (r rollout) print(size int, edit, composer string) {
	each := func(total float64) string { return fmt.Sprintf("%.0f", total/float64(size)) }
	meter.Row(size, edit, composer, meter.Percentile(r.took, 50), meter.Percentile(r.took, 100), r.all, r.apiServer, r.crossplane, r.composer,
		each(r.writes), each(r.bytes/1000))
}
