package engine

import "github.com/purlin-dev/purlin/composer/internal/driver"

// No edit cuts a run short. An object that starts runs is first told to start no
// more, and goes only when the cluster shows that, and the last one has ended.

func (v *view) busy(o *driver.Object) bool {
	busy := v.kinds.of(o).Busy
	return busy != nil && o.Live != nil && busy(o)
}

func (v *view) Idle(o *driver.Object) bool {
	was := v.existing[o.Key]
	return was == nil || !v.busy(was) && (was.Record.Draining || !v.kinds.of(was).Schedules)
}

// drain has a held object start no more runs, and reports whether it is idle. A release undoes that.
func (r *reconciler) drain(o *driver.Object) (idle bool) {
	if sent := r.sent[o.Key]; sent != nil && sent.held && r.kinds.of(o).Schedules {
		draining := *sent.Object
		draining.Record.Draining = true
		sent.Object = &draining
	}
	return r.Idle(o)
}
