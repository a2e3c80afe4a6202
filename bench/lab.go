package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/bench/internal/system"
	"github.com/taograph/taograph/test/localdb"
)

// lab is the systems of one run.
type lab struct {
	options
	log   *slog.Logger
	dir   string
	build func() (binary string, _ error) // of taograph, once
	graph *gen.Graph                      // every edge that any system holds
	arms  []*arm
	hosts [2]*system.Host // for the workloads of tenants, each started on first use
	// profiles is the files of the CPU profile, one for each run.
	profiles []string
}

// run starts and loads the systems, measures each workload, and removes all that it started.
func run(ctx context.Context, o options, log *slog.Logger) (rows []row, err error) {
	l := &lab{options: o, log: log, graph: gen.NewGraph(o.seed, o.vertices)}
	if l.dir, err = os.MkdirTemp("", "taograph-bench-"); err != nil {
		return nil, err
	}
	l.build = sync.OnceValues(func() (string, error) { return localdb.Build(ctx, l.dir) })
	defer func() { err = errors.Join(err, l.close()) }()
	if o.deployment.server != "" {
		var release func()
		ctx, release = o.deployment.bound(ctx)
		defer func() {
			if err != nil {
				err = cmp.Or(context.Cause(ctx), err)
			}
			release()
		}()
	}
	if err := l.start(ctx); err != nil {
		return nil, err
	}
	for _, w := range o.plan() {
		log.Info("measuring", "workload", w.name)
		if w.run == nil {
			w.run = (*lab).compare
		}
		measured, err := w.run(l, ctx, w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
		rows = append(rows, measured...)
	}
	return rows, l.mergeProfiles(ctx)
}

func (l *lab) start(ctx context.Context) error {
	for _, name := range systemNames {
		if slices.ContainsFunc(l.plan(), func(w workload) bool { return !w.apart && slices.Contains(w.systems, name) }) {
			l.arms = append(l.arms, newArm(name, nil, l.graph))
		}
	}
	if len(l.arms) == 0 {
		return nil
	}
	l.log.Info("starting and loading", "vertices", len(l.graph.Vertices), "edges", len(l.graph.Edges()))
	if err := l.startAll(ctx, l.settings, l.arms); err != nil {
		return err
	}
	return together(ctx, l.arms, func(ctx context.Context, a *arm) error { return a.load(ctx, l.graph) })
}

func (l *lab) startAll(ctx context.Context, settings system.Settings, arms []*arm) error {
	return together(ctx, arms, func(ctx context.Context, a *arm) error {
		s, err := l.startSystem(ctx, settings, a.name)
		if err == nil {
			a.System = s
			l.log.Debug("started", "system", a.name, "pids", a.Processes())
		}
		return err
	})
}

func (l *lab) startSystem(ctx context.Context, settings system.Settings, name string) (system.System, error) {
	if l.deployment.server != "" {
		return l.joinDeployment(ctx)
	}
	switch name {
	case mysql:
		return system.StartMySQL(ctx, settings)
	case mysqlBatched:
		return system.StartBatched(ctx, settings)
	case redis:
		return system.StartRedis(ctx)
	}
	binary, err := l.build()
	if err != nil {
		return nil, err
	}
	return system.StartTaograph(ctx, binary, settings)
}

// withArms runs a workload on new and empty systems of its own, with the lab's others suspended.
func (l *lab) withArms(
	ctx context.Context, settings system.Settings, names []string, run func([]*arm) ([]row, error),
) (rows []row, err error) {
	if err := l.only(); err != nil {
		return nil, err
	}
	var arms []*arm
	for _, name := range names {
		arms = append(arms, &arm{name: name})
	}
	shared := l.arms
	defer func() { l.arms, err = shared, errors.Join(err, closeAll(arms)) }()
	if err := l.startAll(ctx, settings, arms); err != nil {
		return nil, err
	}
	l.arms = slices.Concat(shared, arms)
	return run(arms)
}

func (l *lab) close() error {
	err := errors.Join(os.RemoveAll(l.dir), closeAll(l.arms))
	for _, h := range l.hosts {
		if h != nil {
			err = errors.Join(err, h.Close())
		}
	}
	return err
}

func (l *lab) armsOf(w workload) []*arm {
	return slices.DeleteFunc(slices.Clone(l.arms), func(a *arm) bool { return !slices.Contains(w.systems, a.name) })
}

// only lets these arms run and suspends the rest. So a system's background work, such as
// InnoDB's flushing and purge, takes time in its own rounds and in no other's.
func (l *lab) only(arms ...*arm) error {
	var running, rest proc.Group
	for _, a := range arms {
		running = append(running, a.Processes()...)
	}
	for _, a := range l.arms {
		rest = append(rest, a.Processes()...)
	}
	// Two servers may share a MySQL.
	rest = slices.DeleteFunc(rest, func(pid int) bool { return slices.Contains(running, pid) })
	return errors.Join(rest.Suspend(), running.Resume())
}
