package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpu reads the scheduler's clock of a process, which counts nanoseconds where /proc counts ticks.
func cpu(pid int) (time.Duration, error) {
	const scheduler = 2
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|scheduler), &t) // the id that clock_getcpuclockid(3) gives
	return time.Duration(t.Nano()), err
}
