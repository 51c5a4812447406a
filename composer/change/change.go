// Package change describes what releasing a node would do to its objects.
//
// The engine computes one Change for each node. Every check reads that value,
// and so does `purlin diff`, so a removal cannot slip past a rule that was
// written with an edit in mind.
package change

import (
	"time"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/tfplan"
)

// A Change is the difference between a node's objects and those that it wants.
type Change struct {
	// Node is the node's id.
	Node string

	// Added does not exist yet, or is still part of another node.
	Added []claim.ObjectRef
	// Changed exists with another manifest.
	Changed []claim.ObjectRef
	// Removed is no longer wanted. An object that a newer one of the same key
	// replaces, such as a Secret that is named by its content, is not listed.
	Removed []claim.ObjectRef
	// Destroyed is the part of Removed that takes data with it.
	Destroyed []claim.ObjectRef
	// Retained is no longer wanted, and its data stays.
	Retained []claim.ObjectRef
	// Adopted was made by a claim of this name and has no owner, as after a restore.
	Adopted []claim.ObjectRef

	// Settings lists the fixed settings that differ from those last released, by name.
	Settings []Setting
	// Plan is what the node's controller would do, if it waits to be told.
	Plan *Plan

	// Approval says what a person is asked to approve, if anything. It completes
	// a sentence that starts with the node's id.
	Approval string
	// Released says that the change is going ahead, and is not held.
	Released bool
}

// Writes reports whether the change creates or edits an object.
func (c Change) Writes() bool { return len(c.Added)+len(c.Changed) > 0 }

// Empty reports whether the change leaves every object as it is.
func (c Change) Empty() bool { return !c.Writes() && len(c.Removed) == 0 }

// A Setting is a fixed setting with its old and its new value, as JSON.
type Setting struct{ Name, From, To string }

// A Plan is one that a controller has made and not applied. It holds sensitive
// values in the clear, so mask whatever is shown of it.
type Plan struct {
	PlanID
	// Digest stands for the stored plan's content. It is keyed, so no value can be guessed from it.
	Digest string
	// Content is nil if the plan cannot be read.
	Content *tfplan.Plan
	// Risks says why a person must approve the plan, in clauses such as "deletes aws_s3_bucket.this".
	// Without any, it can lose no data.
	Risks []string
	// NotBefore is when it may be applied unasked, if the last apply left work undone.
	NotBefore time.Time
	// LastError is the controller's text, if its last apply failed. LastStale says that
	// the controller refused the last plan instead, as the state had changed since it was made.
	LastError string
	LastStale bool
}

// A PlanID tells one plan of an object from the others. It is stored with an approval.
type PlanID struct {
	// Name is the controller's name for it, and Source the revision of what it was made from.
	Name   string `json:"plan"`
	Source string `json:"source"`
	// Generation is the object's when the plan was made, and Time is when that was.
	Generation int64  `json:"generation,omitempty"`
	Time       string `json:"time,omitempty"`
}
