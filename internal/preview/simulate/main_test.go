package simulate_test

import (
	"os"
	"runtime/debug"
	"testing"
)

// TestMain has the collector run seldom, unless GOGC is set: a history makes much garbage, and keeps little.
func TestMain(m *testing.M) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(800)
		if os.Getenv("GOMEMLIMIT") == "" {
			debug.SetMemoryLimit(2 << 30)
		}
	}
	m.Run()
}
