package engine

import (
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/health"
)

// Assess has a node's driver judge a step, but only once the cluster shows it.
// A release that has been healthy is remembered in the status, and stays passed.
func (v *view) Assess(n *driver.Node, s driver.Step) driver.Assessment {
	own := len(s.Objects) > 0 || !s.Final()
	if own {
		if o := v.unreleased(&s); o != nil {
			return driver.Assessment{Verdict: v.releasing(n, &s, o)}
		}
		// The status may know of a later release than our read of the objects does.
		if s.Final() && n.Prior.Revision != "" && n.Prior.Revision != s.Revision {
			return driver.Assessment{Verdict: v.releasing(n, &s, nil)}
		}
		s.Release = driver.ReleaseOf(s.Revision, s.Serial, s.Objects)
	}
	s.Passed = s.Final() && (s.Passed || n.Prior.Passed == s.Release)
	verdict := v.drivers[n.Kind].Assess(v, n, s)
	if name := missingOutput(n); own && s.Final() && name != "" && verdict.State == health.Healthy {
		verdict = driver.OutputMissing(n, name)
	}
	return driver.Assessment{Verdict: verdict, Release: s.Release, Passed: s.Passed || s.Final() && verdict.State == health.Healthy}
}

// unreleased returns an object of a step that the cluster does not show yet.
// A stage's supporting objects need only be there.
func (v *view) unreleased(s *driver.Step) *driver.Object {
	for _, o := range s.Objects {
		was := v.existing[o.Key]
		if was == nil || was.Manifest != o.Manifest {
			return o
		}
		if (s.Stage == 0 || o.Record.Anchors()) && (was.Record.Revision != s.Revision || was.Record.Serial != s.Serial) {
			return o
		}
	}
	return nil
}

// releasing explains a step that is on its way. Crossplane does not tell a
// function that an object was refused, but it does tell the claim.
func (v *view) releasing(n *driver.Node, s *driver.Step, o *driver.Object) health.Verdict {
	if synced := v.req.Claim.Condition("Synced"); o != nil && n.Prior.Revision == s.Revision && health.IsFalse(synced) {
		if slices.Contains(strings.FieldsFunc(synced.Text("message"), func(r rune) bool { return r == ' ' || r == ',' }), o.Key) {
			return health.Verdict{State: health.Failed, Reason: "NotAccepted", Message: "has a " + o.Ref.String() + " that the API server refuses; the claim's events say why"}
		}
	}
	return health.Verdict{State: health.Working, Reason: "Releasing", Message: "is being released"}
}

// missingOutput returns the first of a node's outputs that has no value.
func missingOutput(n *driver.Node) (first string) {
	for name := range n.Outputs {
		if _, ok := n.Current.Values[name]; !ok && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

func (v *view) Health(o *driver.Object, passed bool) health.Verdict {
	verdict := v.ruleHealth(o, passed)
	if passed {
		return verdict
	}
	return v.sinceBaseline(o, verdict)
}

// ruleHealth takes an object's status at its word.
func (v *view) ruleHealth(o *driver.Object, passed bool) health.Verdict {
	switch rule := v.kinds.of(o).Health; {
	case o.Live.Terminating():
		return health.Deleted(o.Live)
	case o.Rule != nil:
		return health.ByRule(o.Live, *o.Rule)
	case v.kinds.of(o).Assess != nil:
		return v.kinds.of(o).Assess(v, o)
	case rule != nil:
		return rule(o, passed)
	case isContent(o.Ref):
		return health.Verdict{}
	case !builtin(o.Ref) && !health.HasStatus(o.Live) && (passed || v.expectsStatus(o)):
		// After a pass this is no news, and asks for no schema on every call.
		return health.Unreported(o.Live)
	}
	return health.ByKstatus(o.Live)
}

// expectsStatus reports whether an object's kind has a status, or is not yet known to have none.
func (v *view) expectsStatus(o *driver.Object) bool {
	schema, _ := v.schema(o.Ref)
	return schema == nil || schema.Get("properties", "status") != nil
}
