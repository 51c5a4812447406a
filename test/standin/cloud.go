// Package standin replaces what end-to-end tests cannot run. It stands in for the cloud, with Terraform modules that
// have the interface of the built-in ones and need no provider. Its subpackages stand in for the kubelet and for
// tofu-controller.
package standin

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/purlin-dev/purlin/test/tools"
)

// PasswordMarker starts every password that the postgres module yields. It has only letters and digits, so a search
// for it also finds a password that was URL-encoded or JSON-escaped.
const PasswordMarker = "pLaNtEd7f3a9c"

// Modules returns the folder of the stand-in modules: bucket, queue, network, postgres, identity and peering.
func Modules() string { return filepath.Join(tools.Root(), "test", "standin", "modules") }

// A Cloud steers the stand-in modules and tells what they did. The two sides share only files, so it works under any
// controller.
//
// Its methods take a selector for the value of a module's name variable: that whole name, or the name without its last
// part, which for a claim's node is "<namespace>-<claim>-<key>". That also selects a name that was cut short before its hash.
type Cloud struct {
	// Dir holds those files.
	Dir string
}

// An Action is what happened to a resource.
type Action string

// The actions of an Event.
const (
	Create  Action = "create"
	Update  Action = "update"
	Destroy Action = "destroy"
)

// An Event is a change that OpenTofu made. A blocked or failed one is not an event.
type Event struct {
	Time   time.Time `json:"time"`
	Action Action    `json:"action"`
	// Type is the module's folder, and Name its name variable.
	Type string `json:"type"`
	Name string `json:"name"`
	// Settings are the module's other variables.
	Settings map[string]any `json:"settings"`
}

// NewCloud returns the cloud of every OpenTofu process whose HOME is home.
func NewCloud(home string) (*Cloud, error) {
	c := &Cloud{Dir: filepath.Join(home, ".purlin-standin")}
	for _, name := range []string{"block-apply", "block-destroy", "fail-apply", "fail-destroy", "drift", "rotation", "replacement", "kill", "freeze", "blocked", "exists", "applied", "failed"} {
		if err := os.MkdirAll(filepath.Join(c.Dir, name), 0o700); err != nil {
			return nil, fmt.Errorf("cannot create the stand-in cloud: %w", err)
		}
	}
	return c, nil
}

// BlockApplies makes creates and updates wait, holding the state's lock, until Release.
func (c *Cloud) BlockApplies(selector string) error { return c.write("block-apply", selector, "") }

// BlockDestroys makes destroys wait until Release.
func (c *Cloud) BlockDestroys(selector string) error { return c.write("block-destroy", selector, "") }

// FailApplies makes creates and updates fail, with message in OpenTofu's error, until Release.
func (c *Cloud) FailApplies(selector, message string) error {
	return c.write("fail-apply", selector, message)
}

// FailDestroys makes destroys fail, with message in OpenTofu's error, until Release.
func (c *Cloud) FailDestroys(selector, message string) error {
	return c.write("fail-destroy", selector, message)
}

// Release lifts every block and failure that was set with this selector.
func (c *Cloud) Release(selector string) error {
	// Failures go first, so that what was blocked does not run into one.
	for _, rule := range []string{"fail-apply", "fail-destroy", "block-apply", "block-destroy"} {
		if err := os.Remove(filepath.Join(c.Dir, rule, selector)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Drift changes an existing resource behind OpenTofu's back: plans show a change until one is applied.
// A controller notices at its next check.
func (c *Cloud) Drift(selector string) error { return c.change("drift", selector) }

// RotatePassword is drift that, once applied, gives an existing database a new password.
func (c *Cloud) RotatePassword(selector string) error { return c.change("rotation", selector) }

// ForceReplacement is drift that an apply can undo only by destroying the resource and creating another.
func (c *Cloud) ForceReplacement(selector string) error { return c.change("replacement", selector) }

// KillRun ends the OpenTofu that is blocked on an existing resource, as the loss of its runner would. The state stays locked.
func (c *Cloud) KillRun(selector string) error { return c.change("kill", selector) }

// FreezeRun stops the OpenTofu that is blocked on an existing resource, so that it can heed no signal but the one that
// kills it. Once it has stopped, Blocked is false.
func (c *Cloud) FreezeRun(selector string) error { return c.change("freeze", selector) }

// Blocked reports whether an apply or a destroy is waiting for Release right now.
func (c *Cloud) Blocked(selector string) bool { return len(c.names("blocked", selector)) > 0 }

// Exists reports whether the resource was created and has not been destroyed.
func (c *Cloud) Exists(selector string) bool { return len(c.names("exists", selector)) > 0 }

// Events returns, oldest first, the events of the resources that any of the selectors selects, or all if none is given.
func (c *Cloud) Events(selectors ...string) ([]Event, error) {
	log, err := os.ReadFile(filepath.Join(c.Dir, "events.jsonl"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var events []Event
	for line := range bytes.Lines(log) {
		var e Event
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, fmt.Errorf("cannot read the cloud's events: %w", err)
		}
		if len(selectors) == 0 || slices.ContainsFunc(selectors, e.Of) {
			events = append(events, e)
		}
	}
	return events, nil
}

// Of reports whether the event is of a resource that the selector selects.
func (e Event) Of(selector string) bool { return selects(selector, e.Name) }

// selects is the rule that modules/cloud/hook.sh applies too.
func selects(selector, name string) bool {
	// Purlin cuts a cloud name to 48 characters, less any dash at the cut. A shorter name is whole, so that of key "db"
	// is not taken for a cut one of key "db2".
	const shortestCut = 47
	stem := name
	if i := strings.LastIndex(name, "-"); i >= 0 {
		stem = name[:i]
	}
	return selector == name || selector == stem || len(name) >= shortestCut && strings.HasPrefix(selector, stem)
}

func (c *Cloud) names(folder, selector string) []string {
	entries, _ := os.ReadDir(filepath.Join(c.Dir, folder))
	var names []string
	for _, entry := range entries {
		if selects(selector, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (c *Cloud) change(folder, selector string) error {
	names := c.names("exists", selector)
	if len(names) != 1 {
		return fmt.Errorf("%q must select one existing resource, not %v", selector, names)
	}
	return c.write(folder, names[0], rand.Text()[:8])
}

// write replaces a file in one step, as a module may be reading it.
func (c *Cloud) write(folder, name, content string) error {
	temp := filepath.Join(c.Dir, rand.Text())
	if err := os.WriteFile(temp, []byte(content), 0o644); err != nil {
		return err
	}
	return os.Rename(temp, filepath.Join(c.Dir, folder, name))
}
