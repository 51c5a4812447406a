package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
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

// rounds is how often each row is measured. A shared machine's speed drifts, so the rows take turns, and each shows
// its median round.
const rounds = 5

// results holds the rounds of each row, for one size of claim.
type results map[string][]result

func (rows results) median(name string) result {
	if len(rows[name]) == 0 {
		return result{}
	}
	return slices.SortedFunc(slices.Values(rows[name]), func(a, b result) int { return cmp.Compare(a.cpu, b.cpu) })[len(rows[name])/2]
}

func (b *bench) calls(ctx context.Context) error {
	var calls []workload.Call
	var all []results
	notes := map[string]bool{}
	for _, buckets := range workload.Sizes {
		call, err := workload.Load(ctx, buckets)
		if err != nil {
			return err
		}
		if call.Grown {
			notes[fmt.Sprintf("The request for %d buckets is grown from the one recorded for %d.", buckets, buckets/10)] = true
		}
		calls, all = append(calls, call), append(all, results{})
	}
	for range rounds {
		for i, call := range calls {
			if err := b.round(ctx, call, all[i], notes); err != nil {
				return err
			}
		}
	}
	printCalls(all)
	for _, note := range slices.Sorted(maps.Keys(notes)) {
		fmt.Printf("\n%s\n", note)
	}
	printRatios(all)
	return nil
}

func (b *bench) round(ctx context.Context, call workload.Call, rows results, notes map[string]bool) error {
	if err := b.ours(ctx, call, rows); err != nil {
		return err
	}
	for _, r := range b.rivals() {
		note, err := b.theirs(ctx, r, call, rows)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		if note != "" {
			notes[fmt.Sprintf("With %d buckets, %s %s.", call.Buckets, r.name, note)] = true
		}
	}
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
	return rows.measure(ctx, b.each, append(ownRows(purlin, call.Request), row{rowEcho, echo, same(call.Request)}))
}

// A row is a series of calls to measure.
type row struct {
	name    string
	server  *server
	request func(int) []byte
}

func ownRows(purlin *server, req *fnv1.RunFunctionRequest) []row {
	return []row{{rowSettled, purlin, same(req)}, {rowEdited, purlin, newImages(req)}, {rowNew, purlin, newClaims(req)}}
}

// measure adds a round of each row.
func (rows results) measure(ctx context.Context, span time.Duration, wanted []row) error {
	for _, row := range wanted {
		r, err := row.server.measure(ctx, span, row.request)
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		rows[row.name] = append(rows[row.name], r)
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
	return note, rows.measure(ctx, b.each, []row{{r.name, s, same(req)}})
}

func printCalls(all []results) {
	meter.Table("One call", "Buckets", "Function", "Request", "CPU", "p50", "p99", "Memory", "Calls")
	for i, rows := range all {
		for _, name := range []string{rowSettled, rowEdited, rowNew, rowEcho, functionCUE, functionTemplating} {
			if r := rows.median(name); r.calls > 0 {
				meter.Row(workload.Sizes[i], name, fmt.Sprintf("%d kB", r.bytes/1000), r.cpu, r.p50, r.p99, meter.MiB(r.mib), r.calls)
			}
		}
	}
}

func printRatios(all []results) {
	head := []any{"CPU of"}
	for _, buckets := range workload.Sizes {
		head = append(head, fmt.Sprint(buckets, " buckets"))
	}
	meter.Table("Ratios", head...)
	for _, line := range []struct{ title, over, under string }{
		{"function-cue ÷ Purlin, settled", functionCUE, rowSettled},
		{"function-go-templating ÷ Purlin, settled", functionTemplating, rowSettled},
		{"function-cue ÷ Purlin, new image", functionCUE, rowEdited},
		{"function-cue ÷ Purlin, new claim", functionCUE, rowNew},
		{"Purlin, settled ÷ echo", rowSettled, rowEcho},
	} {
		cells := []any{line.title}
		for _, rows := range all {
			cells = append(cells, ratio(rows.median(line.over), rows.median(line.under)))
		}
		meter.Row(cells...)
	}
	for _, name := range []string{rowSettled, rowNew} {
		cells := []any{name + " ÷ the same with a tenth of the buckets", "–"}
		for i := range all[1:] {
			cells = append(cells, ratio(all[i+1].median(name), all[i].median(name)))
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
