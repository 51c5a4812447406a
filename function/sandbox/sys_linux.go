package sandbox

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// self names the running program even after its file is replaced.
const self = "/proc/self/exe"

func executable() (string, error) {
	if _, err := os.Stat(self); err == nil {
		return self, nil
	}
	return os.Args[0], nil // There is no /proc.
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// capMemory has the kernel refuse to map more than so many further bytes. If it
// cannot, the child's own watch is all that there is.
func capMemory(more uint64) {
	var skip, pages uint64
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &skip, &skip, &skip, &skip, &skip, &pages); err == nil {
		limit := pages*uint64(os.Getpagesize()) + more
		_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit})
	}
}
