package tfplan

import (
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/purlin-dev/purlin/composer/claim"
)

// An Action is what a plan does. One that is not listed here, such as "create forget",
// keeps Terraform's own words: allow the actions that you know, and not the others.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	// Replace deletes and creates, in either order.
	Replace Action = "replace"
	Delete  Action = "delete"
	// Forget drops a resource from the state, and leaves it in the cloud.
	Forget Action = "forget"
	// Import and Move change only the state. With any other change, the action is that one.
	Import Action = "import"
	Move   Action = "move"
)

// Creates reports whether the action makes a new object.
func (a Action) Creates() bool { return a == Replace || a.includes(Create) }

// Destroys reports whether the action deletes an object, and its data with it.
func (a Action) Destroys() bool { return a == Replace || a.includes(Delete) }

func (a Action) includes(part Action) bool {
	return slices.Contains(strings.Fields(string(a)), string(part))
}

// A Change takes a resource's attributes, or an output, from one value to another.
type Change struct {
	Action        Action
	Before, After Value
	// ReplacePaths leads to the attributes that force a replacement. It is empty if
	// something else does, such as a taint.
	ReplacePaths []claim.Path
}

func changeOf(raw *tfjson.Change) Change {
	c := Change{
		Action: Action(strings.Trim(fmt.Sprint(raw.Actions), "[]")),
		Before: Value{JSON: raw.Before, Sensitive: Marks{raw.BeforeSensitive}},
		After:  Value{JSON: raw.After, Sensitive: Marks{raw.AfterSensitive}, Unknown: Marks{raw.AfterUnknown}},
	}
	if raw.Actions.Replace() {
		c.Action = Replace
	}
	for _, steps := range raw.ReplacePaths {
		var path claim.Path
		list, _ := steps.([]any)
		for _, step := range list {
			path = append(path, fmt.Sprint(step))
		}
		c.ReplacePaths = append(c.ReplacePaths, path)
	}
	return c
}

// Forces reports whether a path lies at, above or below one that forces a replacement.
func (c Change) Forces(path claim.Path) bool {
	return slices.ContainsFunc(c.ReplacePaths, func(forced claim.Path) bool {
		n := min(len(forced), len(path))
		return slices.Equal(forced[:n], path[:n])
	})
}
