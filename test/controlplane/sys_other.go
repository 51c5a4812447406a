//go:build !linux

package controlplane

import (
	"errors"
	"syscall"
)

var errNeedsLinux = errors.New("network namespaces need Linux")

func childAttr() *syscall.SysProcAttr             { return &syscall.SysProcAttr{Setpgid: true} }
func isolatedAttr() (*syscall.SysProcAttr, error) { return nil, errNeedsLinux }
func raiseLoopback() error                        { return errNeedsLinux }
func nodeAttr() *syscall.SysProcAttr              { return nil }
func coverFile(_, _ string) error                 { return errNeedsLinux }
