package rollout

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Phase says where a rollout stands.
type Phase string

// The phases of a rollout.
const (
	// Progressing moves claims, wave by wave.
	Progressing Phase = "Progressing"
	// Paused moves nothing until it is resumed.
	Paused Phase = "Paused"
	// Stopped has more failures than its budget. What has moved stays.
	Stopped Phase = "Stopped"
	// Promoting has passed its last wave, and makes the version the channel's.
	Promoting Phase = "Promoting"
	// Complete has left every claim following the channel, at the new version.
	Complete Phase = "Complete"
	// Undoing gives each claim what it had.
	Undoing Phase = "Undoing"
	// Undone has done so.
	Undone Phase = "Undone"
)

// ended reports whether a rollout has left no claim pinned.
func (p Phase) ended() bool { return p == Complete || p == Undone }

// inWaves reports whether a rollout has waves to go.
func (p Phase) inWaves() bool { return p == Progressing || p == Paused || p == Stopped }

// A Wave is a list of patterns of namespaces.
type Wave []string

func (w Wave) String() string { return strings.Join(w, ",") }

func matches(pattern, namespace string) bool {
	ok, _ := path.Match(pattern, namespace) // Plan.Check has refused a bad pattern.
	return ok
}

// A Plan says how to roll out.
type Plan struct {
	// Waves are taken in order. A namespace is in the first that matches it, or else in one more, at the end.
	Waves []Wave `json:"waves"`
	// MaxFailures is how many claims may fail, in all waves together.
	MaxFailures int `json:"maxFailures"`
	// Parallel is how many claims may be on their way at once.
	Parallel int `json:"parallel"`
	// Soak is how long a wave that has passed is watched before the next begins.
	Soak metav1.Duration `json:"soak"`
	// ClaimTimeout is how long a claim may be Progressing.
	ClaimTimeout metav1.Duration `json:"claimTimeout"`
}

// DefaultPlan has all but the waves.
func DefaultPlan() Plan {
	return Plan{Parallel: 10, Soak: metav1.Duration{Duration: time.Minute}, ClaimTimeout: metav1.Duration{Duration: 30 * time.Minute}}
}

// Check refuses a plan that cannot be followed.
func (p Plan) Check() error {
	for _, pattern := range slices.Concat(p.Waves...) {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return fmt.Errorf("--wave has %q, which is no pattern of namespaces; write one such as '*-dev' or 'team-a,team-b'", pattern)
		}
	}
	switch {
	case p.MaxFailures < 0:
		return errors.New("--max-failures must be 0 or more")
	case p.Parallel < 1:
		return errors.New("--parallel must be 1 or more")
	case p.Soak.Duration < 0:
		return errors.New("--soak must be 0s or more")
	case p.ClaimTimeout.Duration <= 0:
		return errors.New("--claim-timeout must be more than 0s")
	}
	return nil
}

func (p Plan) waveOf(namespace string) int {
	for i, w := range p.Waves {
		if slices.ContainsFunc(w, func(pattern string) bool { return matches(pattern, namespace) }) {
			return i
		}
	}
	return len(p.Waves)
}

// A Catalog is one version of the catalog, as a revision of the Composition.
type Catalog struct {
	// Version is empty for one that was packaged without.
	Version  string `json:"version,omitempty"`
	Revision string `json:"revision,omitempty"`
}

func (c Catalog) String() string {
	switch {
	case c.Version != "":
		return c.Version
	case c.Revision != "":
		return "the revision " + c.Revision
	}
	return "no version"
}

// State is the stored part of a cluster's one rollout.
type State struct {
	From Catalog `json:"from"`
	To   Catalog `json:"to"`
	Plan
	Phase Phase `json:"phase"`
	// Message says why it is Stopped.
	Message string `json:"message,omitempty"`
	// Wave counts the waves that have passed.
	Wave int `json:"wave"`
	// TimedOut names the claims that were Progressing for too long. They count as failed until they are no longer so.
	TimedOut []string `json:"timedOut,omitempty"`
	// Promoted says that the channel may have been given the new version.
	Promoted bool `json:"promoted,omitempty"`

	// ResourceVersion is what it was read at. It is saved only over that.
	ResourceVersion string `json:"-"`
}
