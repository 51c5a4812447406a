package function

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/purlin-dev/purlin/composer/catalog"
)

// The type of a pipeline step's input.
const (
	InputAPIVersion = "fn.purlin.dev/v1alpha1"
	InputKind       = "Input"
)

// Input is what a Composition gives the function. It is optional.
type Input struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Metadata is ignored.
	Metadata json.RawMessage `json:"metadata,omitempty"`
	// Environment serves the namespaces that the catalog gives none.
	Environment string `json:"environment,omitempty"`
	// Version names the catalog's version in the status of each claim.
	Version string `json:"version,omitempty"`
	// Catalog takes the place of the built-in one.
	Catalog catalog.Files `json:"catalog,omitempty"`
}

// readInput checks a step's input. Crossplane does not.
func readInput(raw map[string]any) (Input, error) {
	var in Input
	if len(raw) == 0 {
		return in, nil
	}
	text, err := json.Marshal(raw)
	if err == nil {
		dec := json.NewDecoder(bytes.NewReader(text))
		dec.DisallowUnknownFields()
		err = dec.Decode(&in)
	}
	if err == nil && (in.APIVersion != InputAPIVersion || in.Kind != InputKind) {
		err = fmt.Errorf("it must be an %s of %s", InputKind, InputAPIVersion)
	}
	if err != nil {
		return in, fmt.Errorf("cannot read the Composition's input: %w", err)
	}
	return in, nil
}
