package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/bench/internal/system"
	"github.com/taograph/taograph/tenant"
)

const (
	idleCreators = 4
	idleSamples  = 60
)

// idleCost is what a server took while nobody called it.
type idleCost struct {
	Tenants         int     `json:"tenants"`
	Seconds         float64 `json:"seconds"`
	Connections     int64   `json:"connections"` // to MySQL, at the end
	PeakConnections int64   `json:"peak_connections"`
	SQLPerS         float64 `json:"sql_per_s"`
	CPUPerS         float64 `json:"cpu_ms_per_s"` // the server's, without MySQL's
	RSS             int64   `json:"rss_bytes"`
	Goroutines      int64   `json:"goroutines"`
}

func (c idleCost) note() string {
	return fmt.Sprintf("tenants %d, over %s s: MySQL connections %d (at most %d), statements a second %s, "+
		"the server's CPU %s ms a second, RSS %s, goroutines %d.",
		c.Tenants, figure(c.Seconds), c.Connections, c.PeakConnections,
		figure(c.SQLPerS), figure(c.CPUPerS), mebibytes(c.RSS), c.Goroutines)
}

// idle watches a server of one tenant and a server of many, over the same time.
func (l *lab) idle(ctx context.Context, w workload) ([]row, error) {
	return l.onServers(ctx, 2, func(servers []*system.Tenants) ([]row, error) {
		var rows []row
		for i, tenants := range []int{1, l.idleTenants} {
			l.log.Info("creating", "tenants", tenants)
			if err := populate(ctx, servers[i], tenants); err != nil {
				return nil, err
			}
			rows = append(rows, noteRow(w.name, row{Idle: &idleCost{Tenants: tenants}}))
		}
		l.log.Info("leaving them alone", "to_settle", l.idleFirst, "to_measure", l.watch)
		if err := pause(ctx, l.idleFirst); err != nil {
			return nil, err
		}
		var group errgroup.Group
		for i, s := range servers {
			group.Go(func() error { return rows[i].Idle.measure(ctx, s, l.watch) })
		}
		return rows, group.Wait()
	})
}

// populate creates tenants, each of which writes an edge and reads it back.
func populate(ctx context.Context, s *system.Tenants, tenants int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(idleCreators)
	for n := 0; n < tenants && ctx.Err() == nil; n++ {
		group.Go(func() error {
			name, edges := fmt.Sprint("idle-", n), []gen.Edge{{From: 0, Entry: gen.Entry{Peer: int64(n + 1), Time: 1}}}
			ctx, read, answers := tenant.With(ctx, name), []gen.Op{{Kind: gen.Range, Limit: 20}}, make([]gen.Answer, 1)
			if err := s.Add(ctx, name); err != nil {
				return err
			}
			if err := errors.Join(s.Load(ctx, nil, edges), s.Do(ctx, read, answers)); err != nil {
				return err
			}
			return gen.NewGraph(0, 0).With(edges).Verify(read, answers)
		})
	}
	return group.Wait()
}

// measure asks the server nothing until its CPU and memory have been read.
func (c *idleCost) measure(ctx context.Context, s *system.Tenants, duration time.Duration) (err error) {
	statements, err1 := s.Statements(ctx)
	cpu, err2 := s.Server().CPU()
	start := time.Now()
	for i := range time.Duration(idleSamples) {
		if err := pause(ctx, time.Until(start.Add(duration*(i+1)/idleSamples))); err != nil {
			return err
		}
		if c.Connections, err = s.Connections(ctx); err != nil {
			return err
		}
		c.PeakConnections = max(c.PeakConnections, c.Connections)
	}
	c.Seconds = time.Since(start).Seconds()
	cpuAfter, err3 := s.Server().CPU()
	statementsAfter, err4 := s.Statements(ctx)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	c.SQLPerS, c.CPUPerS = float64(statementsAfter-statements)/c.Seconds, micros(cpuAfter-cpu)/1000/c.Seconds
	if c.RSS, err = proc.RSS(s.Server()[0]); err != nil {
		return err
	}
	metrics, err := s.Metrics(ctx)
	c.Goroutines = metrics.Goroutines
	return err
}
