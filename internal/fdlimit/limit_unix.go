//go:build unix

package fdlimit

import "syscall"

func limit() int {
	var l syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &l) != nil {
		return unlimited
	}
	return int(min(l.Cur, unlimited))
}
