// Package meter reads what a process and its children use, from Linux's /proc.
package meter

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// A Process is a process id. Its figures include its descendants, and are zero once it has ended.
type Process int

// Listening returns the process that listens on the port of an address.
func Listening(address string) (Process, error) {
	const stateListen = 10
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return 0, err
	}
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	// A family that is missing has no sockets.
	v4, _ := fs.NetTCP()  //nolint:staticcheck // Netlink is faster, and this is read once.
	v6, _ := fs.NetTCP6() //nolint:staticcheck // Likewise.
	all, _ := fs.AllProcs()
	for _, socket := range slices.Concat(v4, v6) {
		if socket.St != stateListen || fmt.Sprint(socket.LocalPort) != port {
			continue
		}
		for _, p := range all {
			if files, _ := p.FileDescriptorTargets(); slices.Contains(files, fmt.Sprintf("socket:[%d]", socket.Inode)) {
				return Process(p.PID), nil
			}
		}
	}
	return 0, fmt.Errorf("no process of ours listens on %s; it must run on this machine, as this user", address)
}

// Child returns this process's child that runs a program, by the name of its file.
func Child(program string) (Process, error) {
	for _, child := range Process(os.Getpid()).children() {
		if path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", child)); strings.HasPrefix(filepath.Base(path), program) {
			return child, nil
		}
	}
	return 0, fmt.Errorf("no child runs %s", program)
}

func (p Process) children() (all []Process) {
	procs, _ := procfs.AllProcs()
	for _, proc := range procs {
		if stat, err := proc.Stat(); err == nil && stat.PPID == int(p) {
			all = append(all, Process(proc.PID))
		}
	}
	return all
}

// CPU returns user and system time so far, to the nearest 10 ms.
func (p Process) CPU() time.Duration {
	const tick = 10 * time.Millisecond
	proc, err := procfs.NewProc(int(p))
	stat, statErr := proc.Stat()
	if cmp.Or(err, statErr) != nil {
		return 0
	}
	total := time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
	for _, child := range p.children() {
		total += child.CPU()
	}
	return total
}

// MiB returns the proportional set size: resident memory, with a page that is shared counted once.
func (p Process) MiB() float64 {
	proc, err := procfs.NewProc(int(p))
	maps, mapsErr := proc.ProcSMapsRollup()
	if cmp.Or(err, mapsErr) != nil {
		return 0
	}
	total := float64(maps.Pss) / (1 << 20)
	for _, child := range p.children() {
		total += child.MiB()
	}
	return total
}

// Peak returns the most memory that was seen during work.
func (p Process) Peak(work func() error) (mib float64, err error) {
	done := make(chan error)
	go func() { done <- work() }()
	for tick := time.Tick(250 * time.Millisecond); ; {
		select {
		case err := <-done:
			return max(mib, p.MiB()), err
		case <-tick:
			mib = max(mib, p.MiB())
		}
	}
}

// Percentile returns the value at or below which a share of the values lie.
func Percentile[T cmp.Ordered](values []T, percent int) T {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

// Table prints a heading and the head of a Markdown table.
func Table(title string, columns ...any) {
	fmt.Printf("\n### %s\n\n", title)
	Row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

// Row prints a row of a table.
func Row(cells ...any) {
	for _, cell := range cells {
		if d, ok := cell.(time.Duration); ok {
			cell = duration(d)
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func duration(d time.Duration) string {
	ms := d.Seconds() * 1000
	switch {
	case ms < 10:
		return fmt.Sprintf("%.2f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.3g ms", ms)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// MiB formats an amount of memory.
func MiB(n float64) string { return fmt.Sprintf("%.0f MiB", n) }
