package sandbox

import (
	"encoding/json"
	"io"
	"time"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

// childEnv is set in a child's environment.
const childEnv = "PURLIN_SANDBOX"

// How a child ends itself. The runtime ends it with 2.
const (
	exitTime   = 90
	exitMemory = 91
)

// Limits bound the loading of a catalog, and each expansion.
type Limits struct {
	// CPU is processor time, so that a busy machine does not fail a good claim.
	CPU time.Duration
	// Memory is in bytes.
	Memory uint64
}

// A child reads one setup and then any number of jobs, as JSON, and writes a reply to each.
type setup struct {
	Limits  Limits
	Builtin bool
	Files   catalog.Files
}

type job struct {
	Claim       claim.Claim
	Environment string
}

type reply struct {
	Graph   *graph.Graph `json:",omitempty"`
	Invalid string       `json:",omitempty"`
	// Floor goes with Invalid.
	Floor graph.Floor `json:",omitzero"`
	// Tenant goes with Invalid, if the claim must be expanded again with these keys of its Namespace.
	Tenant *claim.TenantKeys `json:",omitempty"`
	// Spent asks for the child to be replaced.
	Spent bool `json:",omitempty"`
}

// newEncoder leaves a graph's raw JSON as it is, since revisions are digests of it.
func newEncoder(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc
}
