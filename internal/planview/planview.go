// Package planview turns a Terraform plan in JSON, which holds every value in
// the clear, into what an approver may see.
package planview

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/purlin-dev/purlin/internal/redact"
)

// A Plan holds no sensitive value.
type Plan struct {
	Resources []Resource `json:"resources"`
	// Outputs names those that change. The catalog, not the plan, knows which are sensitive.
	Outputs []string `json:"outputs,omitempty"`
	Add     int      `json:"add"`
	Change  int      `json:"change"`
	Destroy int      `json:"destroy"`
	// Untracked lists the variables that come from a Secret, and that the module
	// does not declare sensitive. Terraform then marks nothing that is computed
	// from them, so every value is masked.
	Untracked []string `json:"untracked,omitempty"`
}

// An Action is what a plan does with a resource.
type Action string

// The actions that a Resource can have.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Destroy Action = "destroy"
	Forget  Action = "forget"
	Import  Action = "import"
	Move    Action = "move"
)

// A Resource is one that the plan changes.
type Resource struct {
	Address    string      `json:"address"`
	Action     Action      `json:"action"`
	Attributes []Attribute `json:"attributes,omitempty"`
}

// An Attribute is a value that changes. Before and After are text to show, and empty for null.
type Attribute struct {
	Path     string `json:"path"`
	Before   string `json:"before,omitempty"`
	After    string `json:"after,omitempty"`
	Replaces bool   `json:"replaces,omitempty"`
}

// Read decodes a plan. It masks what Terraform marks sensitive, wherever else
// that value appears, and the values in secrets, to which it adds. inputs names
// the variables whose values come from a Secret.
func Read(r io.Reader, secrets *redact.Set, inputs []string) (*Plan, error) {
	var raw tfjson.Plan
	raw.UseJSONNumber(true)
	if json.NewDecoder(r).Decode(&raw) != nil {
		return nil, errors.New("it is not a Terraform plan in JSON") // The decoder's error may quote a value.
	}
	p := &Plan{Resources: []Resource{}, Untracked: untracked(&raw, inputs)}
	collect(&raw, secrets)
	for _, rc := range raw.ResourceChanges {
		action := actionOf(rc)
		if action == "" {
			continue
		}
		p.count(action)
		d := differ{secrets: secrets, maskAll: len(p.Untracked) > 0, replaces: rc.Change.ReplacePaths}
		if c := rc.Change; action != Destroy && action != Forget {
			d.walk(nil, side{c.Before, c.BeforeSensitive}, side{c.After, c.AfterSensitive}, c.AfterUnknown)
		}
		p.Resources = append(p.Resources, Resource{Address: redact.Line(secrets.Clean(rc.Address)), Action: action, Attributes: d.found})
	}
	for _, name := range slices.Sorted(maps.Keys(raw.OutputChanges)) {
		if c := raw.OutputChanges[name]; c != nil && !c.Actions.NoOp() {
			p.Outputs = append(p.Outputs, redact.Line(name))
		}
	}
	return p, nil
}

func (p *Plan) count(a Action) {
	if a == Create || a == Replace {
		p.Add++
	}
	if a == Destroy || a == Replace {
		p.Destroy++
	}
	if a == Update {
		p.Change++
	}
}

// actionOf is empty for a resource that stays as it is. An action that we do not
// know is shown under its own name: leaving it out would hide a change.
func actionOf(rc *tfjson.ResourceChange) Action {
	if rc == nil || rc.Change == nil {
		return ""
	}
	switch a := rc.Change.Actions; {
	case a.Replace():
		return Replace
	case a.Delete():
		return Destroy
	case a.NoOp() && rc.Change.Importing != nil:
		return Import
	case a.NoOp() && rc.PreviousAddress != "":
		return Move
	case a.NoOp() || a.Read():
		return ""
	default:
		return Action(redact.Line(strings.Trim(fmt.Sprint(a), "[]")))
	}
}
