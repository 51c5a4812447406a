package screen

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/purlin-dev/purlin/internal/rollout"
)

var standings = []struct {
	rollout.Standing
	heading, words string
	// listed says that each such claim is named, with why.
	listed bool
}{
	{rollout.Ready, "READY", "ready", false},
	{rollout.Failed, "FAILED", "failed", true},
	{rollout.AwaitingApproval, "APPROVAL", "awaiting approval", true},
	{rollout.Moving, "MOVING", "moving", true},
	{rollout.Excused, "EXCUSED", "excused", true},
	{rollout.Pending, "PENDING", "pending", false},
	{rollout.Skipped, "SKIPPED", "skipped", true},
}

func namespacesOf(r *rollout.Report, wave int) string {
	if wave < len(r.Waves) {
		return r.Waves[wave].String()
	}
	return "all others"
}

// RolloutLine says in one line what a rollout is doing.
func (s Screen) RolloutLine(r *rollout.Report) string {
	switch r.Phase {
	case rollout.Promoting:
		return s.Text("Every wave has passed; making %s the version of the channel %s.", r.To, rollout.Stable)
	case rollout.Undoing:
		return s.Text("Going back to %s: %d still moving.", r.From, len(r.With(rollout.Moving)))
	case rollout.Paused:
		return s.Text("Paused in wave %d; waiting for purlin rollout resume.", r.Wave+1)
	}
	var counts []string
	for _, st := range standings {
		if n := r.Count(r.Wave, st.Standing); n > 0 || st.Standing == rollout.Ready {
			counts = append(counts, fmt.Sprintf("%d %s", n, st.words))
		}
	}
	line := s.Text("Wave %d of %d (%s): %s.", r.Wave+1, max(r.WaveCount(), r.Wave+1), namespacesOf(r, r.Wave), strings.Join(counts, ", "))
	if r.Count(r.Wave, rollout.AwaitingApproval) > 0 && r.Count(r.Wave, rollout.Moving, rollout.Pending) == 0 {
		line += "  " + s.Command(approveAll(r.To)...) + "\n"
	}
	return line
}

func approveAll(c rollout.Catalog) []string {
	if c.Version == "" {
		return []string{"purlin", "approve", "-A"}
	}
	return []string{"purlin", "approve", "-A", "--catalog-version", c.Version}
}

// Rollout draws a rollout: its waves, the claims that need a look, and what to do.
func (s Screen) Rollout(r *rollout.Report) string {
	const mostListed = 10
	var b strings.Builder
	st := map[rollout.Phase]style{rollout.Complete: green, rollout.Stopped: red}[r.Phase]
	fmt.Fprintf(&b, "Rollout from %s to %s: %s\n", r.From, s.paint(bold, r.To.String()), s.paint(st, string(r.Phase)))
	if r.Message != "" {
		s.wrap(&b, "", "", plain, r.Message)
	}
	heading, rows := []string{"WAVE"}, make([][]string, max(r.WaveCount(), 1))
	for i := range rows {
		rows[i] = []string{strconv.Itoa(i + 1)}
	}
	var listed [][]string
	for _, st := range standings {
		claims := r.With(st.Standing)
		if len(claims) == 0 && st.Standing != rollout.Ready {
			continue
		}
		heading = append(heading, st.heading)
		for i := range rows {
			rows[i] = append(rows[i], strconv.Itoa(r.Count(i, st.Standing)))
		}
		for i, c := range claims {
			if !st.listed || i == mostListed {
				break
			}
			listed = append(listed, []string{c.Namespace, c.Name, string(c.Standing), c.Message})
		}
		if more := len(claims) - mostListed; st.listed && more > 0 {
			listed = append(listed, []string{"", "", string(st.Standing), fmt.Sprintf("and %d more, which -o json lists", more)})
		}
	}
	for i := range rows {
		rows[i] = append(rows[i], namespacesOf(r, i))
	}
	b.WriteString("\n")
	s.table(&b, append(heading, "NAMESPACES"), rows)
	if len(listed) > 0 {
		b.WriteString("\n")
		s.table(&b, []string{"NAMESPACE", "NAME", "STANDING", "MESSAGE"}, listed)
	}
	return b.String() + s.rolloutAdvice(r)
}

func (s Screen) rolloutAdvice(r *rollout.Report) string {
	var text string
	suggest := func(why string, command ...string) { text += why + ": " + s.Command(command...) + "\n" }
	if failed := r.With(rollout.Failed); len(failed) > 0 {
		suggest("For the cause", "purlin", "status", failed[0].Name, "-n", failed[0].Namespace)
	}
	if len(r.With(rollout.AwaitingApproval)) > 0 {
		suggest("To see the plans, and approve them", approveAll(r.Wanted())...)
	}
	switch r.Phase {
	case rollout.Stopped, rollout.Paused:
		suggest("To go on", "purlin", "rollout", "resume")
		suggest("To go back", "purlin", "rollout", "undo")
	case rollout.Progressing, rollout.Promoting, rollout.Undoing:
		suggest("If no command or Job is driving it", "purlin", "rollout", "resume")
	}
	if text == "" {
		return ""
	}
	return "\n" + text
}
