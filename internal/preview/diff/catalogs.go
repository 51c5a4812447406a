package diff

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// Catalogs says what would happen to the claims at paths if the next catalog replaced the reader's.
// It also returns the graphs that they would have.
func Catalogs(reader claimfile.Reader, next *catalog.Catalog, paths []string, warnings io.Writer) (*Report, []*graph.Graph, error) {
	var stdin bytes.Buffer
	reader.Stdin = io.TeeReader(reader.Stdin, &stdin)
	reader.Tolerant = true
	before, err := reader.Read(paths...)
	if err != nil {
		return nil, nil, err
	}
	// A file that cannot be parsed may hold any claim, so a report without it would say too little.
	own := 0
	for _, c := range before.Claims {
		own += len(c.Problems)
	}
	if len(before.Problems) > own {
		return nil, nil, fmt.Errorf("cannot read the claims:\n%w", before.Problems)
	}
	reader.Catalog, reader.Stdin = next, &stdin
	after, err := reader.Read(paths...)
	if err != nil {
		return nil, nil, err
	}
	// A claim that neither version accepts is no fault of the change.
	var was, is []claimfile.Claim
	for i, c := range before.Claims {
		if i >= len(after.Claims) {
			return nil, nil, errors.New("the claims changed while they were read")
		}
		if c.Graph == nil && after.Claims[i].Graph == nil {
			fmt.Fprintf(warnings, "note: %s/%s is left out, as neither version accepts it: %s\n", c.Namespace, c.Name, c.Problems[0])
			continue
		}
		was, is = append(was, c), append(is, after.Claims[i])
	}
	report, err := Compare(was, is)
	graphs := make([]*graph.Graph, len(is))
	for i := range is {
		graphs[i] = graphOf(&is[i])
	}
	return &report, graphs, err
}
