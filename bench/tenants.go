package main

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// tenantScale is the size of flood, herd and idle.
type tenantScale struct {
	graphVertices int // of each tenant in flood
	herdCallers   int
	idleTenants   int
	// These are how long idle leaves them alone before it measures, and while it does. If idleFirst is
	// zero, flood does not wait for InnoDB either.
	idleFirst, watch time.Duration
}

// onServers runs a workload on so many new servers that ask for keys, each on a MySQL to itself.
func (l *lab) onServers(ctx context.Context, n int, run func([]*system.Tenants) ([]row, error)) (rows []row, err error) {
	if err := l.only(); err != nil {
		return nil, err
	}
	var binary string
	var starting errgroup.Group
	starting.Go(func() (err error) {
		binary, err = l.build()
		return err
	})
	for i := range n {
		if l.hosts[i] == nil {
			starting.Go(func() (err error) {
				l.hosts[i], err = system.StartHost(ctx)
				return err
			})
		}
	}
	if err := starting.Wait(); err != nil {
		return nil, err
	}
	var servers []*system.Tenants
	defer func() {
		for _, s := range servers {
			err = errors.Join(err, s.Close())
		}
	}()
	for _, h := range l.hosts[:n] {
		s, err := h.Serve(ctx, binary)
		if err != nil {
			return nil, err
		}
		servers = append(servers, s)
	}
	return run(servers)
}

// ask runs one operation and, if it is a read, checks the answer.
func ask(ctx context.Context, t system.Tenant, truth *gen.Graph, op gen.Op) (answered time.Time, err error) {
	answer, err := t.Do(ctx, op)
	answered = time.Now()
	if err == nil && op.Kind != gen.Add {
		err = truth.Verify([]gen.Op{op}, []gen.Answer{answer})
	}
	return answered, err
}
