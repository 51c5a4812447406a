package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

// report tells how the namespace got where it is. It runs after the test has ended, so it asserts nothing.
func (n *Tenant) report() string {
	var b strings.Builder
	section := func(title string, most int, lines []string) {
		fmt.Fprintf(&b, "\n--- %s\n", title)
		for _, line := range lines[max(0, len(lines)-most):] {
			fmt.Fprintf(&b, "%.400s\n", strings.ReplaceAll(line, "\n", " "))
		}
	}
	section("history of "+n.Namespace, 60, story(n.history.since(Beginning)))

	claims, _ := n.list(AppWithInfra)
	for _, o := range claims {
		var lines []string
		for _, node := range claim.StatusOf(o).Nodes {
			lines = append(lines, fmt.Sprintf("%s: %s %s %s", node.ID, node.Phase, node.Reason, node.Message))
		}
		for _, c := range o.List("status", "conditions") {
			lines = append(lines, condition(c))
		}
		section("claim "+o.Ref().Name, len(lines), lines)
	}

	events, _ := n.list(Event)
	var warnings []string
	for _, e := range events {
		if e.Text("type") == "Warning" {
			warnings = append(warnings, fmt.Sprintf("%s (%d times): %s", e.Text("involvedObject", "name"), e.Int("count"), e.Text("message")))
		}
	}
	section("warnings", 15, warnings)

	logs, _ := n.Plane.Logs()
	mentions := regexp.MustCompile(`[ "=]` + n.Namespace + `["/ ]`)
	for _, program := range []string{"function", "crossplane", "tofu-controller"} {
		section(program+"'s log", 4, slices.DeleteFunc(strings.Split(logs[program], "\n"), func(line string) bool { return !mentions.MatchString(line) }))
	}
	return b.String()
}

// story returns a line for each change that altered an object's summary.
func story(changes []Change) []string {
	var lines []string
	last := map[string]string{}
	for _, c := range changes {
		now := summary(c)
		if before, seen := last[c.Object.UID()]; !seen || before != now {
			lines = append(lines, fmt.Sprintf("%s %s %s", c.Seen.Format("15:04:05.0"), c.Object.Ref(), now))
		}
		last[c.Object.UID()] = now
	}
	return lines
}

func summary(c Change) string {
	o := c.Object
	switch {
	case c.Type == watch.Deleted:
		return "is gone"
	case o.Terminating():
		return "is being deleted"
	case c.Is(AppWithInfra, ""):
		return fmt.Sprintf("#%d %s: %s", o.Int("status", "observedGeneration"), o.Text("status", "phase"), o.Text("status", "message"))
	case c.Is(Terraform, ""):
		return fmt.Sprintf("#%d approvePlan=%s %s", o.Generation(), o.Text("spec", "approvePlan"), condition(o.Condition("Ready")))
	}
	return fmt.Sprintf("#%d", o.Generation())
}

func condition(c resource.Object) string {
	return fmt.Sprintf("%s=%s %s %s", c.Text("type"), c.Text("status"), c.Text("reason"), c.Text("message"))
}
