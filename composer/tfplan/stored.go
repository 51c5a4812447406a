package tfplan

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/purlin-dev/purlin/composer/resource"
)

// ErrStale is the error for a stored plan that is not the pending one.
var ErrStale = errors.New("the stored plan is not the pending one")

// mostDelay is how long after storing a plan the controller may say that it has made it, by its own clock.
const mostDelay = 20 * time.Second

// Pending returns the plan that a Terraform object waits to have approved.
//
// tofu-controller stores it gzipped in a Secret or, if it is large, in numbered
// ones. secret returns one of the object's namespace, or nil if there is none.
// A plan that unzips to more than maxBytes is an error.
func Pending(terraform resource.Object, secret func(name string) (resource.Object, error), maxBytes int64) (*Plan, error) {
	// A cache may still hold the plan before. That has the same id if the source is the same, but it is older or empty.
	planned := terraform.Time("status", "lastPlanAt")
	plan, err := read(SecretName(terraform), secret, maxBytes, func(part resource.Object) bool {
		id := part.Annotation("savedPlan")
		return id != "" && id == terraform.Text("status", "plan", "pending") && planned.Sub(part.Time("metadata", "creationTimestamp")) <= mostDelay
	})
	if err == nil && len(plan.Resources)+len(plan.Outputs) == 0 {
		return nil, ErrStale
	}
	return plan, err
}

// Last is Pending for the plan that was stored last, which may be empty, or applied by now.
func Last(terraform resource.Object, secret func(name string) (resource.Object, error), maxBytes int64) (*Plan, error) {
	return read(SecretName(terraform), secret, maxBytes, func(resource.Object) bool { return true })
}

// SecretName names the Secret that holds a Terraform object's plan. The parts of a large one add -0, -1 and so on.
func SecretName(terraform resource.Object) string {
	return "tfplan-default-" + terraform.Ref().Name + ".json"
}

func read(name string, secret func(name string) (resource.Object, error), maxBytes int64, wanted func(part resource.Object) bool) (*Plan, error) {
	parts, err := partsOf(name, secret)
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, fmt.Errorf("there is no Secret %s", name)
	}
	var zipped []byte
	for _, part := range parts {
		if !wanted(part) {
			return nil, ErrStale
		}
		data, _ := part.SecretValue("tfplan")
		zipped = append(zipped, data...)
	}
	r, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, fmt.Errorf("its Secret is damaged: %w", err)
	}
	// Only reading to the end checks the sum, and so that the parts are of one plan.
	text, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("its Secret is damaged: %w", err)
	case int64(len(text)) > maxBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d KiB", maxBytes>>10)
	}
	return Decode(bytes.NewReader(text))
}

func partsOf(name string, secret func(name string) (resource.Object, error)) ([]resource.Object, error) {
	if whole, err := secret(name); whole != nil || err != nil {
		return []resource.Object{whole}, err
	}
	var parts []resource.Object
	for {
		part, err := secret(name + "-" + strconv.Itoa(len(parts)))
		if part == nil || err != nil {
			return parts, err
		}
		parts = append(parts, part)
	}
}
