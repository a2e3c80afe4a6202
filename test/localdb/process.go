package localdb

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	logName      = "output.log"
	logTailLines = 60
)

// process is a child that works in a folder and writes its output to a log there.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func spawn(dir, binary string, args []string) (*process, error) {
	log, err := os.Create(filepath.Join(dir, logName))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.SysProcAttr = DieWithParent()
	p := &process{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the thread that forked ends, and the Go
		// runtime may end any thread that is not held. So hold this one for the child's life.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // the outcome is in cmd.ProcessState
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// run runs a command to its end.
func run(ctx context.Context, dir, binary string, args []string) error {
	p, err := spawn(dir, binary, args)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		p.kill()
		return ctx.Err()
	case <-p.exited:
	}
	if !p.cmd.ProcessState.Success() {
		return p.failure()
	}
	return nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has already ended
	<-p.exited
}

// failure describes a process that has exited.
func (p *process) failure() error {
	return fmt.Errorf("%s: %s\n%s", p.cmd.Path, p.cmd.ProcessState, p.logTail())
}

func (p *process) logTail() string {
	log, err := os.ReadFile(filepath.Join(p.cmd.Dir, logName))
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
}

// Build builds this checkout's taograph in dir, and returns its path. The flags go to go build.
func Build(ctx context.Context, dir string, flags ...string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "taograph")
	build := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-o", binary}, flags, []string{"./cmd/taograph"})...)
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build taograph: %w\n%s", err, out)
	}
	return binary, nil
}

// Child is any other program that a test runs beside its servers. On Linux it dies with the test.
type Child struct{ process *process }

// Spawn starts a program in dir, where its output is kept.
func Spawn(dir, binary string, args ...string) (*Child, error) {
	p, err := spawn(dir, binary, args)
	if err != nil {
		return nil, err
	}
	return &Child{p}, nil
}

// Signal sends it a signal.
func (c *Child) Signal(s os.Signal) error { return c.process.cmd.Process.Signal(s) }

// Kill returns once it has ended.
func (c *Child) Kill() { c.process.kill() }

// State returns how it ended, or nil while it runs.
func (c *Child) State() *os.ProcessState {
	select {
	case <-c.process.exited:
		return c.process.cmd.ProcessState
	default:
		return nil
	}
}

// Output returns all that it has written.
func (c *Child) Output() (string, error) {
	log, err := os.ReadFile(filepath.Join(c.process.cmd.Dir, logName))
	return string(log), err
}
