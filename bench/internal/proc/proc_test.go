package proc

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestCPUAgreesWithRusage(t *testing.T) {
	own := func() time.Duration {
		var u syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &u); err != nil {
			t.Fatal(err)
		}
		return time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	before := own()
	for before < 100*time.Millisecond {
		before = own()
	}
	twice, err := Group{os.Getpid(), os.Getpid()}.CPU()
	const slack = 20 * time.Millisecond
	if after := own(); err != nil || twice/2 < before-slack || twice/2 > after+slack {
		t.Errorf("got %v, %v; want twice %v to %v", twice, err, before, after)
	}
}

func TestCPUOfAnEndedProcessIsAnError(t *testing.T) {
	child := exec.Command("true")
	if err := child.Run(); err != nil {
		t.Fatal(err)
	}
	if used, err := (Group{child.Process.Pid}).CPU(); err == nil {
		t.Errorf("got %v, want an error", used)
	}
}
