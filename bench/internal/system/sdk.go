package system

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
)

// SDK is a server whose callers are in a program of another language. That sends some reads again and again, and checks
// every answer.
type SDK struct {
	*Taograph
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

type sdkJob struct {
	URL     string    `json:"url"`
	Callers int       `json:"callers"`
	Reads   []sdkRead `json:"reads"`
}

// sdkRead is a count, or with a Limit a page. Count and To are its answer.
type sdkRead struct {
	From  string   `json:"from"`
	Type  string   `json:"type"`
	Limit int      `json:"limit"`
	Count int64    `json:"count"`
	To    []string `json:"to"`
}

// StartSDK starts the program, and gives it its reads with their answers in g.
func (t *Taograph) StartSDK(cmd *exec.Cmd, callers int, g *gen.Graph, reads []gen.Op) (*SDK, error) {
	job := sdkJob{URL: "http://" + t.process.http, Callers: callers}
	for _, op := range reads {
		want := g.Answer(op)
		read := sdkRead{From: formatID(op.ID), Type: typeOf(op.List), Limit: op.Limit, Count: want.Count, To: []string{}}
		for _, e := range want.Entries {
			read.To = append(read.To, formatID(e.Peer))
		}
		job.Reads = append(job.Reads, read)
	}
	in, err1 := cmd.StdinPipe()
	out, err2 := cmd.StdoutPipe()
	cmd.Stderr = os.Stderr
	if err := errors.Join(err1, err2, cmd.Start()); err != nil {
		return nil, err
	}
	s := &SDK{t, cmd, in, bufio.NewReader(out)}
	if err := json.NewEncoder(in).Encode(job); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Round has the callers run for a time, and returns how long each call took.
func (s *SDK) Round(duration time.Duration) (latencies []time.Duration, err error) {
	var line []byte
	if _, err = fmt.Fprintln(s.in, duration.Seconds()); err == nil {
		line, err = s.out.ReadBytes('\n')
	}
	if err != nil {
		return nil, fmt.Errorf("its callers have ended, for the reason shown above: %w", err)
	}
	return latencies, json.Unmarshal(line, &latencies)
}

// Close ends the program, and leaves the server.
func (s *SDK) Close() error { return errors.Join(s.in.Close(), s.cmd.Wait()) }
