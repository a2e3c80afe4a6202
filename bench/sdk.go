package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
	"github.com/taograph/taograph/test/localdb"
)

// Every client sends the same so many reads, again and again.
const sdkCallers, sdkReads = 32, 4096

const goClient = "Go"

// clientCost is how a client fared beside Go's.
type clientCost struct {
	Name string  `json:"name"`
	VsGo float64 `json:"cpu_vs_go"`
}

func (c clientCost) note() string {
	return fmt.Sprintf("%s cost the server %s times the CPU that Go's client did.", c.Name, figure(c.VsGo))
}

// selfDriven is a system whose callers are in another process.
type selfDriven interface {
	Round(time.Duration) (latencies []time.Duration, _ error)
}

// sdk has each client read counts from one server, and then pages.
func (l *lab) sdk(ctx context.Context, w workload) ([]row, error) {
	w.callers, w.size, w.checked = sdkCallers, 1, sdkReads
	return l.withArms(ctx, l.settings, w.systems, func(arms []*arm) ([]row, error) {
		server := newArm(goClient, arms[0].System, l.graph)
		if err := server.load(ctx, l.graph); err != nil {
			return nil, err
		}
		counts, err := l.compareClients(ctx, w, server, gen.Counts)
		if err != nil {
			return nil, err
		}
		w.name += "-range"
		pages, err := l.compareClients(ctx, w, server, gen.Ranges)
		return append(counts, pages...), err
	})
}

func (l *lab) compareClients(
	ctx context.Context, w workload, server *arm, stream func(*gen.Graph, string) gen.Stream,
) (_ []row, err error) {
	reads := stream(l.graph, w.name).Request(0, make([]gen.Op, sdkReads))
	w.stream = func(*gen.Graph, string) gen.Stream {
		return func(n int, ops []gen.Op) { ops[0] = reads[n%sdkReads] }
	}
	t := server.System.(*system.Taograph)
	var others []*arm
	defer func() { err = errors.Join(err, closeAll(others)) }()
	for _, program := range []struct {
		name    string
		command func(context.Context, ...string) (*exec.Cmd, error)
		args    []string
	}{
		{"Node", localdb.Node, []string{"bench/reads.mjs"}},
		{"Python, asyncio", localdb.Python, []string{"bench/reads.py", "asyncio"}},
		{"Python, threads", localdb.Python, []string{"bench/reads.py", "threads"}},
	} {
		cmd, err := program.command(ctx, program.args...)
		if err != nil {
			return nil, err
		}
		s, err := t.StartSDK(cmd, w.callers, l.graph, reads)
		if err != nil {
			return nil, err
		}
		others = append(others, newArm(program.name, s, l.graph))
	}
	unary, err := t.OverGRPC()
	if err != nil {
		return nil, err
	}
	others = append(others, newArm("plain HTTP", t.OverHTTP(w.callers), l.graph), newArm("unary gRPC", unary, l.graph))
	rows, err := l.measure(ctx, w, append([]*arm{server}, others...))
	for i := range rows {
		rows[i].System, rows[i].Client = taograph, &clientCost{rows[i].System, rows[i].over(rows[0]).CPUPerOp}
	}
	return rows, err
}
