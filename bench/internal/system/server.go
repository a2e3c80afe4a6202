package system

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/test/localdb"
)

// process is a running taograph serve.
type process struct {
	cmd        *exec.Cmd
	http, grpc string
	key        string // an operator's, once the store has keys
	logEnded   chan struct{}
}

const anyPort = "127.0.0.1:0"

var serving = regexp.MustCompile(`msg=serving http=(\S+) grpc=(\S+)`)

// serve starts a server and waits until it listens. Its warnings and panics go to standard error.
func serve(ctx context.Context, binary, store, grpc string, cacheBytes int64, flags ...string) (*process, error) {
	cache := fmt.Sprintf("%dKiB", cmp.Or(cacheBytes, DefaultCache)>>10)
	if cacheBytes == NoCache {
		cache = "off"
	}
	cmd := exec.Command(binary, append([]string{"serve", "--http", anyPort, "--grpc", grpc, "--cache", cache, "--pprof"}, flags...)...)
	// The user's own settings must not reach the server, nor the password a list of processes.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TAOGRAPH_") })
	cmd.Env = append(cmd.Env, "TAOGRAPH_STORE="+store)
	cmd.SysProcAttr = localdb.DieWithParent()
	log, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, logEnded: make(chan struct{})}
	listening := make(chan struct{})
	go p.followLog(log, listening)

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	select {
	case <-listening:
		return p, nil
	case <-p.logEnded:
		return nil, fmt.Errorf("taograph serve ended, for the reason shown above: %w", cmd.Wait())
	case <-ctx.Done():
		p.kill()
		return nil, fmt.Errorf("wait for taograph serve to listen: %w", ctx.Err())
	}
}

func (p *process) followLog(log io.Reader, listening chan<- struct{}) {
	defer close(p.logEnded)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if m := serving.FindStringSubmatch(lines.Text()); m != nil && p.http == "" {
			p.http, p.grpc = m[1], m[2]
			close(listening)
		} else if !strings.Contains(lines.Text(), "level=INFO") {
			fmt.Fprintln(os.Stderr, "taograph serve:", lines.Text())
		}
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has already ended
	<-p.logEnded
	_ = p.cmd.Wait() // reports the kill
}
