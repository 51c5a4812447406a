// Bench measures the function over real gRPC, and the command line, and prints the tables of docs/performance.md.
// It needs Linux.
//
//	go run ./test/bench [-cue ADDRESS] [-templating ADDRESS] [calls] [catalog] [memory] [burst] [commands]
//
// The addresses are those of function-cue and function-go-templating, serving with --insecure on this machine.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/purlin-dev/purlin/test/bench/internal/workload"
	"github.com/purlin-dev/purlin/test/controlplane"
)

type bench struct {
	purlin          string
	baseline        string
	cue, templating string
	each            time.Duration
	claims, edits   int
	small           workload.Call
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.purlin, "purlin", "", "the binary to measure, in place of a build of the checkout")
	flag.StringVar(&b.baseline, "baseline", "", "another binary, to compare with in the same run")
	flag.StringVar(&b.cue, "cue", "", "the address of function-cue")
	flag.StringVar(&b.templating, "templating", "", "the address of function-go-templating")
	flag.DurationVar(&b.each, "each", time.Second, "how long to measure each row in each round")
	flag.IntVar(&b.claims, "claims", 5000, "the claims in rotation, for memory")
	flag.IntVar(&b.edits, "edits", 2000, "the edits to them")
	echo := flag.String("echo", "", "be the echo function, at this address, with the response on standard input")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *echo != "" {
		err = serveEcho(ctx, *echo)
	} else {
		err = b.run(ctx, flag.Args())
	}
	if stop(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	parts := map[string]func(context.Context) error{"calls": b.calls, "catalog": b.catalog, "memory": b.memory, "burst": b.burst, "commands": b.commands}
	if len(names) == 0 {
		names = []string{"calls", "catalog", "commands", "memory", "burst"}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return parts[name] == nil }); i >= 0 {
		return fmt.Errorf("there is no part %q; there are calls, catalog, commands, memory and burst", names[i])
	}
	if b.purlin == "" {
		if b.purlin, err = controlplane.BuildPurlin(ctx); err != nil {
			return err
		}
	}
	if b.small, err = workload.Load(ctx, workload.Sizes[0]); err != nil {
		return err
	}
	for _, name := range names {
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("cannot measure %s: %w", name, err)
		}
	}
	return nil
}
