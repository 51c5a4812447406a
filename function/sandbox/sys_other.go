//go:build !linux

package sandbox

import (
	"os"
	"time"
)

var started = time.Now()

func executable() (string, error) { return os.Executable() }

// cpuTime is the time on the clock, which is no less: a child runs one thread at a time.
func cpuTime() time.Duration { return time.Since(started) }

func capMemory(uint64) {}
