// Package catalogtest tests a catalog: its types in every environment that offers them, its sample claims, and each
// use of a Terraform module against that module.
//
// It needs no network and no credentials. What it could not check, it reports as skipped.
package catalogtest

import (
	"context"
	"fmt"
	"slices"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// Options say what to test.
type Options struct {
	Catalog *catalog.Catalog
	Modules modules.Finder
	// Samples is the folder of sample claims, if there is one.
	Samples string
	// Environment serves the samples whose namespaces have none.
	Environment string
	// Terraform is the path of tofu or terraform. Without it, values are not checked against a module's types.
	Terraform string
}

// A Status is the outcome of a check.
type Status string

// The outcomes.
const (
	Passed  Status = "ok"
	Failed  Status = "FAIL"
	Skipped Status = "skip"
)

// A Check is what was found about one type, sample or module.
type Check struct {
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	// Messages say why it failed or was skipped, or what a pass left out.
	Messages []string `json:"messages,omitempty"`
}

func (c *Check) fail(format string, args ...any) {
	c.Status = Failed
	c.note(format, args...)
}

func (c *Check) note(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(c.Messages, message) {
		c.Messages = append(c.Messages, message)
	}
}

// A run gathers the module calls that types and samples make, to check them last.
type run struct {
	Options
	types map[string]catalog.Type
	calls []call
}

// Run returns a check for each type, sample and module, in that order.
func Run(ctx context.Context, o Options) ([]Check, error) {
	r := &run{Options: o, types: map[string]catalog.Type{}}
	types := o.Catalog.Types()
	for _, t := range types {
		r.types[t.Name] = t
	}
	var checks []Check
	for _, t := range types {
		checks = append(checks, r.checkType(t))
	}
	samples, err := r.checkSamples()
	if err != nil {
		return nil, err
	}
	used, err := r.checkModules(ctx)
	return slices.Concat(checks, samples, used), err
}
