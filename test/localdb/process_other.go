//go:build !linux

package localdb

import "syscall"

// Only Linux has a parent-death signal.
func dieWithParent() *syscall.SysProcAttr { return nil }
