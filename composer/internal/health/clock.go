package health

import "time"

// A Clock is the only way to read the time. Whoever asks it is called again when its answer changes, so no wait
// depends on polling.
type Clock interface {
	// Elapsed reports whether a time has gone by since a start.
	Elapsed(start time.Time, d time.Duration) bool
}
