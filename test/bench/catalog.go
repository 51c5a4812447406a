package main

import (
	"context"
	"fmt"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/function"
	"github.com/purlin-dev/purlin/test/bench/internal/meter"
	"github.com/purlin-dev/purlin/test/bench/internal/workload"
)

const (
	manyTypes  = 100
	rowLoading = "Loading"
)

// catalog compares a claim's cost under a catalog of only its type with that under a large one.
func (b *bench) catalog(ctx context.Context) error {
	meter.Table("A catalog in the Composition's input", "Types", "Request", "Loading, once", "Settled", "New image", "New claim", "Memory")
	sizes, all := []int{1, manyTypes}, []results{{}, {}}
	for range rounds {
		for i, types := range sizes {
			if err := b.underCatalog(ctx, types, all[i]); err != nil {
				return err
			}
		}
	}
	for i, rows := range all {
		settled, fresh := rows.median(rowSettled), rows.median(rowNew)
		meter.Row(sizes[i], fmt.Sprintf("%d kB", settled.bytes/1000), rows.median(rowLoading).cpu, settled.cpu, rows.median(rowEdited).cpu, fresh.cpu, meter.MiB(fresh.mib))
	}
	slower := func(name string) string { return ratio(all[1].median(name), all[0].median(name)) }
	meter.Row("Ratio", "", "", slower(rowSettled), slower(rowEdited), slower(rowNew), "")
	return nil
}

func (b *bench) underCatalog(ctx context.Context, types int, rows results) error {
	s, err := b.startPurlin(ctx)
	if err != nil {
		return err
	}
	defer s.stop()
	if _, err := s.send(ctx, nil); ctx.Err() != nil { // It is refused, once the server is up.
		return err
	}
	req, before := withCatalog(b.small.Request, types), s.CPU()
	if _, err := s.call(ctx, marshal(req)); err != nil {
		return err
	}
	rows[rowLoading] = append(rows[rowLoading], result{cpu: s.CPU() - before})
	return rows.measure(ctx, b.each, ownRows(s, req))
}

// withCatalog gives a request a catalog as purlin package would, with the library in it: the bucket, and more types.
func withCatalog(req *fnv1.RunFunctionRequest, types int) *fnv1.RunFunctionRequest {
	files := catalog.Files{"catalog.cue": `package catalog

import "purlin.dev/std"

std.#Catalog
workloads:    std.workloads
environments: std.environments
types: bucket: std.types.bucket
`}
	for i := 1; i < types; i++ {
		var params strings.Builder
		for p := range 10 {
			fmt.Fprintf(&params, "\t\t// A parameter, with a line that says what it is for.\n\t\tsize%d: *1 | int & >=1 & <=64 @var(size_%d)\n", p, p)
		}
		files[fmt.Sprintf("type%d.cue", i)] = fmt.Sprintf(`package catalog

types: type%d: {
	#params: {
%s	}
	outputs: {host: {}, token: sensitive: true}
	module: {source: "purlin-modules", path: "type%[1]d"}
}
`, i, &params)
	}
	text := map[string]any{}
	for name, file := range files.WithLibrary() {
		text[name] = file
	}
	req = proto.CloneOf(req)
	req.Input = workload.Struct(map[string]any{"apiVersion": function.InputAPIVersion, "kind": function.InputKind, "catalog": text})
	return req
}
