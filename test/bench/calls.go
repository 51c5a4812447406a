package main

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/purlin-dev/purlin/test/bench/internal/meter"
	"github.com/purlin-dev/purlin/test/bench/internal/workload"
)

// The rows of the table of calls, besides the rivals'.
const (
	rowSettled = "Purlin, settled"
	rowEdited  = "Purlin, first sight of a new image"
	rowNew     = "Purlin, first sight of a new claim"
	rowEcho    = "Echo of Purlin's response"
)

// results holds the rows for one size of claim.
type results map[string]result

func (b *bench) calls(ctx context.Context) error {
	meter.Table("One call", "Buckets", "Function", "Request", "CPU", "p50", "p99", "Memory", "Calls")
	var all []results
	var notes []string
	for _, buckets := range workload.Sizes {
		call, err := workload.Load(ctx, buckets)
		if err != nil {
			return err
		}
		rows := results{}
		if call.Grown {
			notes = append(notes, fmt.Sprintf("The request for %d buckets is grown from the one recorded for %d.", call.Buckets, call.Buckets/10))
		}
		if err := b.ours(ctx, call, rows); err != nil {
			return err
		}
		for _, r := range b.rivals() {
			note, err := b.theirs(ctx, r, call, rows)
			if err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
			if note != "" {
				notes = append(notes, fmt.Sprintf("With %d buckets, %s %s.", call.Buckets, r.name, note))
			}
		}
		all = append(all, rows)
	}
	for _, note := range notes {
		fmt.Printf("\n%s\n", note)
	}
	printRatios(all)
	return nil
}

func (b *bench) ours(ctx context.Context, call workload.Call, rows results) error {
	purlin, err := b.startPurlin(ctx)
	if err != nil {
		return err
	}
	defer purlin.stop()
	echo, err := startEcho(ctx, call.Response)
	if err != nil {
		return err
	}
	defer echo.stop()
	for _, row := range []struct {
		name    string
		server  *server
		request func(int) []byte
	}{
		{rowSettled, purlin, same(call.Request)},
		{rowEdited, purlin, newImages(call.Request)},
		{rowNew, purlin, newClaims(call.Request)},
		{rowEcho, echo, same(call.Request)},
	} {
		r, err := row.server.measure(ctx, b.each, row.request)
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		rows.add(call.Buckets, row.name, r)
	}
	return nil
}

// theirs measures a rival, which keeps nothing between calls, and so has one row. The note is a caveat to it.
func (b *bench) theirs(ctx context.Context, r rival, call workload.Call, rows results) (note string, err error) {
	s, err := attach(r.address)
	if err != nil {
		return "", err
	}
	defer s.stop()
	req := r.request(call.Request)
	if note, err = checkRival(ctx, s, req, call); status.Code(err) == codes.ResourceExhausted {
		return "refuses the request as too large", nil
	} else if err != nil {
		return "", err
	}
	cost, err := s.measure(ctx, b.each, same(req))
	if err == nil {
		rows.add(call.Buckets, r.name, cost)
	}
	return note, err
}

func (rows results) add(buckets int, name string, r result) {
	rows[name] = r
	meter.Row(buckets, name, fmt.Sprintf("%d kB", r.bytes/1000), r.cpu, r.p50, r.p99, meter.MiB(r.mib), r.calls)
}

func printRatios(all []results) {
	head := []any{"CPU of", "Must", "Aim"}
	for _, buckets := range workload.Sizes {
		head = append(head, fmt.Sprint(buckets, " buckets"))
	}
	meter.Table("Ratios", head...)
	for _, line := range []struct{ title, must, aim, over, under string }{
		{"function-cue ÷ Purlin, settled", "≥ 10", "≥ 25", functionCUE, rowSettled},
		{"function-go-templating ÷ Purlin, settled", "≥ 3", "≥ 8", functionTemplating, rowSettled},
		{"function-cue ÷ Purlin, new image", "≥ 1", "≥ 3", functionCUE, rowEdited},
		{"function-cue ÷ Purlin, new claim", "", "", functionCUE, rowNew},
		{"Purlin, settled ÷ echo", "≤ 1.3", "", rowSettled, rowEcho},
	} {
		cells := []any{line.title, line.must, line.aim}
		for _, rows := range all {
			cells = append(cells, ratio(rows[line.over], rows[line.under]))
		}
		meter.Row(cells...)
	}
	for _, name := range []string{rowSettled, rowNew} {
		cells := []any{name + " ÷ the same with a tenth of the buckets", "≤ 12", "", "–"}
		for i := range all[1:] {
			cells = append(cells, ratio(all[i+1][name], all[i][name]))
		}
		meter.Row(cells...)
	}
}

func ratio(over, under result) string {
	if over.cpu == 0 || under.cpu == 0 {
		return "–"
	}
	r := float64(over.cpu) / float64(under.cpu)
	if r < 10 {
		return fmt.Sprintf("%.2f", r)
	}
	return fmt.Sprintf("%.1f", r)
}
