// Cluster runs the benchmarks that need a real control plane, and prints tables for docs/performance.md. It takes the
// plane's programs as the end-to-end tests do, and other composers by their absolute paths.
//
//	go run ./test/bench/cluster [FLAGS] rollout   time a first install and a new image
//	go run ./test/bench/cluster [FLAGS] settled   measure what claims cost once they are Ready
//	go run ./test/bench/cluster record            record the requests that ./test/bench replays
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/test/controlplane"
	"github.com/purlin-dev/purlin/test/tools"
)

var (
	claims          = flag.String("claims", "1,200", "numbers of claims, with commas between")
	baseline        = flag.String("baseline", "", "a checkout of another version of Purlin, after make build")
	templatingBin   = flag.String("templating", "", "the binary of function-go-templating")
	sequencerBin    = flag.String("sequencer", "", "the binary of function-sequencer")
	kroBin          = flag.String("kro", "", "the binary of kro's controller")
	crossplaneFlags = flag.String("crossplane", "--max-concurrent-reconciles=10", "Crossplane's flags under every composer, which start as docs/install.md has them")
	kroCRDs         = flag.String("kro-crds", "", "the folder with kro's CRDs")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var sizes []int
	for text := range strings.SplitSeq(*claims, ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 {
			return errors.New("-claims takes numbers from 1, such as 1,200,1000")
		}
		sizes = append(sizes, size)
	}
	if _, err := controlplane.BuildPurlin(context.Background()); err != nil {
		return err
	}
	controlplane.Isolate()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	composers := []composer{purlin("Purlin", tools.Root())}
	composers[0].period = 15 * time.Minute
	if *templatingBin != "" {
		composers = append(composers, templating(*templatingBin, *sequencerBin))
	}
	if *kroBin != "" {
		composers = append(composers, kro(*kroBin, *kroCRDs))
	}
	if *baseline != "" {
		composers = append(composers, purlin("Baseline", *baseline))
	}
	switch flag.Arg(0) {
	case "rollout":
		return compareRollouts(ctx, composers, sizes)
	case "settled":
		return compareSettled(ctx, composers, slices.Max(sizes))
	case "record":
		composers[0].config.Record = true
		return withFleet(ctx, composers[0], func(f *fleet) error { return f.record(ctx) })
	}
	return errors.New("usage: cluster [FLAGS] rollout | settled | record")
}

func list(ctx context.Context, c client.Reader, kind schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	var all unstructured.UnstructuredList
	all.SetGroupVersionKind(kind)
	err := c.List(ctx, &all)
	return all.Items, err
}
