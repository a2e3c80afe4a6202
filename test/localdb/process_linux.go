package localdb

import "syscall"

// DieWithParent returns the attributes of a child that must not outlive this process.
func DieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
