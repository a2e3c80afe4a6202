package localdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

const parentVariable = "LOCALDB_TEST_PARENT_OF"

// TestMain doubles as a parent for a test to kill: it starts a server, prints its PID and waits.
func TestMain(m *testing.M) {
	kind := os.Getenv(parentVariable)
	if kind == "" {
		os.Exit(m.Run())
	}
	if err := beParent(Kind(kind)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func beParent(kind Kind) error {
	s, err := Start(context.Background(), kind)
	if err != nil {
		return err
	}
	fmt.Println(s.PID)
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, s.Stop())
}

func TestServerDiesWithKilledParent(t *testing.T) {
	for _, kind := range []Kind{MySQL, MariaDB, Redis} {
		t.Run(string(kind), func(t *testing.T) {
			needBinary(t, kind)
			parent := exec.CommandContext(t.Context(), os.Args[0])
			parent.Env = append(os.Environ(), parentVariable+"="+string(kind), "TMPDIR="+t.TempDir())
			parent.Stderr = os.Stderr
			_, stdinErr := parent.StdinPipe()
			stdout, stdoutErr := parent.StdoutPipe()
			if err := errors.Join(stdinErr, stdoutErr, parent.Start()); err != nil {
				t.Fatal(err)
			}
			var pid int
			if _, err := fmt.Fscan(stdout, &pid); err != nil {
				t.Fatal(err)
			}
			server, err := unix.PidfdOpen(pid, 0)
			if err != nil {
				t.Fatal(err)
			}
			defer unix.Close(server)

			if err := parent.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			_ = parent.Wait() // reports the kill
			if !endsSoon(server) {
				t.Error("the server outlived its parent; killing it:", unix.PidfdSendSignal(server, unix.SIGKILL, nil, 0))
			}
		})
	}
}

func endsSoon(pidfd int) bool {
	const minute = 60_000
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, minute)
		if !errors.Is(err, unix.EINTR) {
			return n == 1
		}
	}
}

// Keeps TestMain on the main thread. The runtime never ends that one, so the next test must not get it.
func init() { runtime.LockOSThread() }

func TestServerOutlivesTheThreadThatStartedIt(t *testing.T) {
	var (
		s      *Server
		err    error
		thread = make(chan int)
	)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with this goroutine
		s, err = Start(t.Context(), Redis)
		thread <- unix.Gettid()
	}()
	task := fmt.Sprintf("/proc/self/task/%d", <-thread)
	if err != nil {
		t.Fatal(err)
	}
	defer stopAndCheck(t, s)
	for unix.Access(task, unix.F_OK) == nil {
		runtime.Gosched()
	}
	if err := (redis{}).ping(t.Context(), s); err != nil {
		t.Error(err)
	}
}
